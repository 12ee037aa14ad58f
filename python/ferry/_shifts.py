"""The frequencies of an FFT's terms, and moving the zero frequency to the middle and back."""

import itertools
from typing import Any, Literal

import numpy as np

from . import _core
from ._array import Array
from ._create import asarray, place_near, result_view
from ._indexing import ShapeLike, distinct_axes, select, whole_numbers


def _shift(x: Any, axes: ShapeLike | None, sign: int, place: str, stream: Any) -> Array:
    """Each axis has two parts that change places, so the result is made of copies of corners."""
    src = _core.source(x, stream)
    rank, turns = len(src.shape), [0] * len(src.shape)
    for listed in range(rank) if axes is None else whole_numbers(axes):
        (axis,) = distinct_axes(listed, rank)
        turns[axis] += sign * (src.shape[axis] // 2)
    parts = []
    for n, turn in zip(src.shape, turns, strict=True):
        cut = turn % max(n, 1)
        wrapped = [(slice(cut), slice(n - cut, n))] if cut else []
        parts.append([(slice(cut, n), slice(n - cut)), *wrapped])
    dst = result_view(None, src.shape, src.dtype, place_near(place, src.place), stream)
    for corner in itertools.product(*parts):
        to, source = (tuple(pair[side] for pair in corner) for side in range(2))
        _core.copy(select(dst, to), select(src, source), stream=stream)
    return Array(dst)


def fftshift(
    x: Any, axes: ShapeLike | None = None, *, place: str = "auto", stream: Any = None
) -> Array:
    """As numpy.fft.fftshift."""
    return _shift(x, axes, 1, place, stream)


def ifftshift(
    x: Any, axes: ShapeLike | None = None, *, place: str = "auto", stream: Any = None
) -> Array:
    """As numpy.fft.ifftshift."""
    return _shift(x, axes, -1, place, stream)


def fftfreq(
    n: int, d: float = 1.0, device: Literal["cpu"] | None = None, *, place: str = "auto"
) -> Array:
    """As numpy.fft.fftfreq. `device` is another name for `place`."""
    return asarray(np.fft.fftfreq(n, d), place=device or place)


def rfftfreq(
    n: int, d: float = 1.0, device: Literal["cpu"] | None = None, *, place: str = "auto"
) -> Array:
    """As numpy.fft.rfftfreq. `device` is another name for `place`."""
    return asarray(np.fft.rfftfreq(n, d), place=device or place)
