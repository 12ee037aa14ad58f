"""The filters and the resampling of scipy.ndimage, on the GPU and at any size.

A NumPy array gives a NumPy array, and an array on a GPU gives a ferry.Array there. An integer
result is rounded once, at the end.
"""

from ._filters import (
    convolve,
    convolve1d,
    correlate,
    correlate1d,
    gaussian_filter,
    gaussian_filter1d,
    median_filter,
    uniform_filter,
    uniform_filter1d,
)
from ._interpolation import affine_transform, map_coordinates, rotate, shift, zoom

__all__ = [
    "affine_transform",
    "convolve",
    "convolve1d",
    "correlate",
    "correlate1d",
    "gaussian_filter",
    "gaussian_filter1d",
    "map_coordinates",
    "median_filter",
    "rotate",
    "shift",
    "uniform_filter",
    "uniform_filter1d",
    "zoom",
]


class _LackingError(NotImplementedError, AttributeError):
    """It is an AttributeError too, so that hasattr works."""


def __getattr__(name: str) -> object:
    raise _LackingError(f"ferry.ndimage has no {name}; it has {', '.join(__all__)}")
