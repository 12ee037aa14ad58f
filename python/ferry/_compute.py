"""ferry.compute."""

from typing import Any

from . import _core, _names
from ._array import Array, as_array
from ._indexing import ShapeLike, lengths_of


def compute(
    formula: str,
    /,
    *,
    axis: ShapeLike | None = None,
    keepdims: bool = False,
    out: Any = None,
    dtype: Any = None,
    place: str | None = None,
    stream: Any = None,
    **operands: Any,
) -> Array:
    """Evaluates a formula in NumPy's notation, in one pass over its operands.

    Operands are arrays of any library, or numbers, and broadcast as in NumPy. Arithmetic is by
    value, so a difference of uint16 may be negative. With no `dtype` or `out`, the result is bool,
    int64, or a float as wide as the operands need. `axis` is for an outermost sum, mean, min, max,
    any, all, argmin or argmax. It runs on out's GPU, else an operand's, else the CPU, unless
    `place` says where.
    """
    if not isinstance(formula, str):
        raise TypeError(f"the formula must be a str, not {type(formula).__name__}")
    code = 0 if dtype is None else _names.dtype_code(dtype)
    dst = None if out is None else _core.destination(out, stream)
    if dst and code not in (0, dst.dtype):
        raise TypeError(f"out is {_names.DTYPES[dst.dtype]}, but dtype is {_names.DTYPES[code]}")
    axes = None if axis is None else lengths_of(axis)
    where = None if place is None else _names.place_code(place)
    names, values = tuple(operands), tuple(operands.values())
    result = _core.compute(formula, names, values, code, dst, axes, bool(keepdims), where, stream)
    return as_array(result, out)
