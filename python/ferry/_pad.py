import itertools
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core, _names
from ._array import Array, as_array
from ._create import Order, place_near, result_view
from ._indexing import distinct_axes

# The options that numpy.pad has for each of its modes, constant_values aside.
_OPTIONS = {
    "constant": (), "edge": (), "wrap": (), "empty": (), "linear_ramp": ("end_values",),
    "reflect": ("reflect_type",), "symmetric": ("reflect_type",), "maximum": ("stat_length",),
    "minimum": ("stat_length",), "mean": ("stat_length",), "median": ("stat_length",),
}  # fmt: skip


class _ModeNotImplementedError(NotImplementedError, ValueError):
    """It is also a ValueError, which programs for the first release catch."""


def _mode_code(mode: Any, options: dict[str, Any]) -> int:
    known = f"Ferry has {', '.join(_names.MODES)}"
    if not callable(mode) and not (isinstance(mode, str) and mode in _OPTIONS):
        raise ValueError(f"mode {mode!r} is not one of numpy.pad's: {known}")
    if not callable(mode) and (unknown := set(options) - set(_OPTIONS[mode])):
        raise TypeError(f"mode {mode!r} takes no argument {', '.join(sorted(unknown))}")
    if callable(mode) or mode not in (*_names.MODES, "empty"):
        raise _ModeNotImplementedError(f"mode {mode!r} is not implemented: {known}")
    if options.get("reflect_type", "even") != "even":
        raise NotImplementedError("Ferry has only reflect_type='even'")
    return _names.MODES.index("constant" if mode == "empty" else mode)


def _widths_by_axis(given: Mapping[Any, Any], rank: int) -> list[Any]:
    widths: list[Any] = [(0, 0)] * rank
    for axis, width in zip(distinct_axes(given, rank), given.values(), strict=True):
        widths[axis] = _pairs("each width", width, 1)[0]
    return widths


def _is_only_fortran(view: _core.View) -> bool:
    """Whether it is dense with its first axis fastest, and not also with its last."""
    axes = [(n, stride) for n, stride in zip(view.shape, view.strides, strict=True) if n > 1]
    size = _names.ITEM_SIZES[view.dtype]
    dense = itertools.accumulate((n for n, _ in axes), operator.mul, initial=size)
    return len(axes) > 1 and all(s == wanted for (_, s), wanted in zip(axes, dense, strict=False))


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
    **options: Any,
) -> Array:
    """As numpy.pad, with the modes constant, edge, reflect, symmetric, wrap and empty.

    The padding is made where the result lives, so it never crosses the bus. `out` may have another
    type, as far as casting="same_kind" allows.
    """
    mode_code = _mode_code(mode, options)
    src = _core.source(x, stream)
    if isinstance(pad_width, Mapping):
        pad_width = _widths_by_axis(pad_width, len(src.shape))
    widths = _pairs("pad_width", pad_width, len(src.shape))
    if widths.dtype.kind not in "iu":
        raise TypeError("pad_width must be integers")
    if (widths < 0).any():
        raise ValueError("pad_width cannot be negative")
    before, after = widths.T.tolist()
    shape = tuple(map(sum, zip(before, src.shape, after, strict=True)))
    order: Order = "F" if _is_only_fortran(src) else "C"
    dst = result_view(out, shape, src.dtype, place_near(place, src.place), stream, order)
    if mode == "constant":
        values = _core.source(_constants(constant_values, len(shape), dst.dtype), None)
        _core.pad_constant(dst, src, before, values, stream)
    else:
        _core.pad(dst, src, before, mode_code, 0, stream)
    return as_array(dst, out)
