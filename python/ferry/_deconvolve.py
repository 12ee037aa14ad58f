"""ferry.deconvolve."""

import operator
from typing import Any

from . import _core, _names
from ._images import floating_type, new_like, source


def deconvolve(
    x: Any,
    psf: Any,
    iterations: int = 10,
    out: Any = None,
    *,
    mode: str = "symmetric",
    value: float = 0,
    place: str = "auto",
    stream: Any = None,
) -> Any:
    """Richardson-Lucy deconvolution, starting from x itself, in which negative values count as 0.

    The point spread function has x's number of axes, and is scaled to sum to 1. Each convolution
    extends its input as numpy.pad would in that mode. It returns `out`, or else floats: a NumPy
    array for a NumPy array, and a ferry.Array for one on a GPU.
    """
    if not 0 < operator.index(iterations) < 2**31:
        raise ValueError(f"iterations must be from 1 to 2**31 - 1, not {iterations}")
    options = _names.choice("mode", mode, _names.MODES), value, _names.place_code(place)
    src, kernel = source(x, stream), source(psf, stream)
    result = new_like(x, src, src.shape, floating_type(src.dtype)) if out is None else out
    _core.deconvolve(_core.destination(result, stream), src, kernel, iterations, *options, stream)
    return result
