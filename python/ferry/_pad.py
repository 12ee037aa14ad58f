from typing import Any

import numpy as np

from . import _core, _names
from ._array import Array, as_array
from ._create import place_near, result_view


def _pairs(what: str, values: Any, rank: int) -> np.ndarray[Any, Any]:
    try:
        return np.broadcast_to(values, (rank, 2))
    except ValueError:
        raise ValueError(
            f"{what} must be one value, a pair, or a pair for each of {rank} axes"
        ) from None


def _constants(given: Any, rank: int, dtype: int) -> np.ndarray[Any, Any]:
    """The pair of values for each axis. NumPy converts them, or refuses to, by its own rule."""
    name = _names.DTYPES[_names.FLOAT64 if dtype == _names.BFLOAT16 else dtype]
    if not _pairs("constant_values", given, rank).any():
        return np.zeros((rank, 2), name)
    cube = np.pad(np.zeros([1] * rank, name), 1, constant_values=given)
    return np.array([np.moveaxis(cube, axis, -1)[(1,) * (rank - 1)][::2] for axis in range(rank)])


def pad(
    x: Any,
    pad_width: Any,
    mode: str = "constant",
    *,
    constant_values: Any = 0,
    out: Any = None,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.pad, with the modes constant, edge, reflect, symmetric and wrap.

    The padding is made where the result lives, so it never crosses the bus. `out` may have another
    type, as far as casting="same_kind" allows.
    """
    mode_code = _names.choice("mode", mode, _names.MODES)
    src = _core.source(x, stream)
    widths = _pairs("pad_width", pad_width, len(src.shape))
    if widths.dtype.kind not in "iu":
        raise TypeError("pad_width must be integers")
    if (widths < 0).any():
        raise ValueError("pad_width cannot be negative")
    before, after = widths.T.tolist()
    shape = tuple(map(sum, zip(before, src.shape, after, strict=True)))
    dst = result_view(out, shape, src.dtype, place_near(place, src.place), stream)
    if mode == "constant":
        values = _core.source(_constants(constant_values, len(shape), dst.dtype), None)
        _core.pad_constant(dst, src, before, values, stream)
    else:
        _core.pad(dst, src, before, mode_code, 0, stream)
    return as_array(dst, out)
