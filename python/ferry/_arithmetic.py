"""Array's operators and methods as formulas, with NumPy 2's types and overflow."""

import functools
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import _core, _names
from ._core import View, evaluate
from ._indexing import ShapeLike, lengths_of

# An operand's type: an array's code, or the class of a Python number.
Kind = Any

_NUMBERS = (bool, int, float, complex)
_FORMULAS: dict[np.ufunc, str] = {
    np.add: "a + b", np.subtract: "a - b", np.multiply: "a * b", np.true_divide: "a / b",
    np.floor_divide: "a // b", np.remainder: "a % b", np.power: "a ** b",
    np.left_shift: "a << b", np.right_shift: "a >> b",
    np.bitwise_and: "a & b", np.bitwise_or: "a | b", np.bitwise_xor: "a ^ b",
    np.less: "a < b", np.less_equal: "a <= b", np.greater: "a > b", np.greater_equal: "a >= b",
    np.negative: "-a", np.positive: "+a", np.absolute: "abs(a)", np.invert: "~a",
}  # fmt: skip
_NEVER_OVERFLOW = (np.remainder, np.right_shift, np.bitwise_and, np.bitwise_or, np.bitwise_xor)


class _Plan(NamedTuple):
    formula: str
    dtype: int
    fit_number: Callable[[Any], Any]
    has_whole_exponent: bool


def _numpy_type(kind: Kind) -> Any:
    """NumPy has no bfloat16, which goes by the rules of float16."""
    if not isinstance(kind, int):
        return np.dtype(bool) if kind is bool else kind
    return np.dtype(np.float16 if kind == _names.BFLOAT16 else _names.DTYPES[kind])


def _wrapping(formula: str, dtype: np.dtype[Any]) -> str:
    """A formula whose integers wrap into the type, where Ferry's would saturate."""
    if dtype.kind not in "iu" or dtype == np.int64:
        return formula
    if dtype == np.uint64:
        return f"({formula}) + uint64(0)"
    half = 1 << 8 * dtype.itemsize - 1
    low_bits = f"({formula}) & {2 * half - 1}"
    return low_bits if dtype.kind == "u" else f"({low_bits} ^ {half}) - {half}"


def _fitting(dtype: np.dtype[Any], is_comparison: bool) -> Callable[[Any], Any]:
    """What NumPy makes of a Python number beside an array of this type."""
    if dtype == np.float16:
        return lambda number: float(np.float16(number))
    if dtype.kind in "fc":
        return float if dtype.kind == "f" else complex
    if dtype.kind == "b" or is_comparison:
        return lambda number: number
    allowed = range(np.iinfo(dtype).min, np.iinfo(dtype).max + 1)
    # Beyond that range, NumPy raises its own OverflowError.
    return lambda number: int(number if number in allowed else dtype.type(number))


@functools.cache
def _plan(operation: np.ufunc, is_in_place: bool, *kinds: Kind) -> _Plan:
    is_bfloat = _names.BFLOAT16 in kinds
    types = [_numpy_type(kind) for kind in kinds]
    if is_bfloat and _names.FLOAT16 in kinds:
        types[-1] = np.dtype(np.float32)
    *loop, result = operation.resolve_dtypes((*types, types[0] if is_in_place else None))
    formula = _FORMULAS[operation]
    if loop[0].kind == "f" and all(isinstance(t, np.dtype) and t.kind in "iu" for t in types):
        formula = f"float64(a){formula[1:]}"
    dtype = types[0] if is_in_place else result
    if operation not in _NEVER_OVERFLOW or dtype != result:
        formula = _wrapping(formula, dtype)
    code = _names.BFLOAT16 if is_bfloat and dtype == np.float16 else _names.dtype_code(dtype)
    working = np.dtype(np.float32) if is_bfloat and loop[0] == np.float16 else loop[0]
    has_whole_exponent = operation is np.power and result.kind == "i"
    return _Plan(formula, code, _fitting(working, result.kind == "b"), has_whole_exponent)


def operand_of(value: Any) -> Any:
    """A Python number as it is, and anything else as a view."""
    return value if type(value) in _NUMBERS else _core.source(value, None)


def unary(operation: np.ufunc, view: View) -> View:
    plan = _plan(operation, False, view.dtype)
    return evaluate(plan.formula, (view,), plan.dtype)


def _has_negatives(exponent: Any) -> bool:
    if type(exponent) is not View:
        return bool(exponent < 0)
    answer = np.zeros((), bool)
    _core.copy(answer, evaluate("any(a < 0)", (exponent,), 0))
    return bool(answer)


def binary(operation: np.ufunc, a: Any, b: Any, out: View | None = None) -> View:
    """Each operand is from operand_of, and one is a view. `out` is a, or None."""
    left: Kind = a.dtype if type(a) is View else type(a)
    right: Kind = b.dtype if type(b) is View else type(b)
    formula, dtype, fit_number, has_whole_exponent = _plan(operation, out is not None, left, right)
    if type(a) is not View:
        a = fit_number(a)
    elif type(b) is not View:
        b = fit_number(b)
        if operation is np.power and b in (2, 0.5):
            formula = formula.replace("** b", f"** {b.real}")
    if has_whole_exponent and _has_negatives(b):
        raise ValueError("integers to negative integer powers are not allowed")
    return evaluate(formula, (a, b), dtype, out)


def copy_as(view: View, code: int, place: int) -> View:
    """A copy of a stored array is made in memory."""
    result = _core.allocate(
        code, view.shape, False, _names.HOST if place == _names.STORED else place
    )
    _core.copy(result, view, casting="unsafe")
    return result


def part(view: View, is_imaginary: bool) -> View:
    """Of a complex view."""
    code = _names.FLOAT32 if view.dtype == _names.COMPLEX64 else _names.FLOAT64
    return view.retype(code, is_imaginary * _names.numpy_dtype(code).itemsize)


def convert(view: View, code: int) -> View:
    """As NumPy's astype: it truncates, and integers wrap."""
    given, wanted = _numpy_type(view.dtype), _numpy_type(code)
    if given.kind == "c" and wanted.kind == "b":
        return evaluate("a != 0", (view,), code)
    if given.kind == "c" and wanted.kind != "c":
        message = "Casting complex values to real discards the imaginary part"
        warnings.warn(message, np.exceptions.ComplexWarning, stacklevel=3)
        return convert(part(view, False), code)
    if given.kind == "f" and wanted.kind in "iu":
        return evaluate("trunc(a)", (view,), code)
    if given.kind in "iu" and wanted.kind in "iu" and wanted.itemsize <= given.itemsize:
        return copy_as(view.retype(code, 0), code, view.place)
    if given.kind == "i" and wanted.kind == "u":
        return evaluate(_wrapping("a", wanted), (view,), code)
    return copy_as(view, code, view.place)


@functools.cache
def _reduced_type(name: str, code: int) -> int:
    kind = _numpy_type(code).kind
    if name in ("min", "max") or (name in ("sum", "mean") and kind in "fc"):
        return code
    if name == "mean":
        return _names.FLOAT64
    return _names.dtype_code("uint64") if name == "sum" and kind == "u" else 0


def reduce(
    name: str, view: View, axis: ShapeLike | None, dtype: Any, out: Any, keepdims: bool
) -> View:
    axes, keeps = None if axis is None else lengths_of(axis), bool(keepdims)
    if dtype is None:
        return evaluate(f"{name}(a)", (view,), _reduced_type(name, view.dtype), out, axes, keeps)
    # NumPy converts the elements first, and its total wraps in that type.
    code = _names.dtype_code(dtype)
    if _numpy_type(code).kind in "fc" and view.dtype < _names.COMPLEX64:
        return evaluate(f"{name}({_names.DTYPES[code]}(a))", (view,), code, out, axes, keeps)
    total = convert(reduce(name, convert(view, code), axis, None, None, keeps), code)
    if out is None:
        return total
    _core.copy(out, total, casting="unsafe")
    return _core.destination(out, None)
