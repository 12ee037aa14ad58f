"""Each function in each type that it takes, against NumPy or SciPy."""

import itertools

import numpy as np
import pytest
import scipy.special

import ferry

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# A function's name, the kinds of number that it takes, and its number of arguments.
FUNCTIONS = [
    *((name, "ifc", 1) for name in ["negative", "positive", "square", "abs", "sign"]),
    *((name, "ifc", 1) for name in ["real", "imag"]),
    *((name, "ifc", 1) for name in ["conj", "rint", "isnan", "isinf", "isfinite", "logical_not"]),
    *((name, "if", 1) for name in ["floor", "ceil", "trunc"]),
    *((name, "fc", 1) for name in ["angle", "sqrt", "exp", "log", "log2", "log10"]),
    *((name, "fc", 1) for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]),
    *((name, "f", 1) for name in ["cbrt", "exp2", "expm1", "log1p", "erf", "erfc"]),
    *((name, "f", 1) for name in ["arcsin", "arccos", "arctan", "arcsinh", "arccosh", "arctanh"]),
    *((name, "if", 2) for name in ["floor_divide", "remainder", "fmod", "minimum", "maximum"]),
    *((name, "if", 2) for name in ["fmin", "fmax", "logical_and", "logical_or", "logical_xor"]),
    *((name, "f", 2) for name in ["copysign", "hypot", "arctan2"]),
    ("power", "ifc", 2), ("multiply", "c", 2), ("divide", "c", 2),
    ("clip", "if", 3), ("where", "ifc", 3),
]  # fmt: skip
SIGNS = {"multiply": "a * b", "divide": "a / b"}
TYPES = {
    "i": ["int16", "int64", "uint64"],
    "f": ["float32", "float64"],
    "c": ["complex64", "complex128"],
}


def samples(dtype):
    random, dtype = np.random.default_rng(1), np.dtype(dtype)
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        usual = [0, 1, 2, 3, 7, 64, 1000, -1, -2, -7]
        return np.array([low, low + 1, high, *(n for n in usual if n >= low)], dtype)
    if dtype.kind == "c":
        usual = random.normal(size=40) * 3 + 3j * random.normal(size=40)
        return np.array([*usual, 0, 1, -1, 1j, 2, -4, 3 + 4j, complex(-4, -0.0), 1e-20j], dtype)
    limits = np.finfo(dtype)
    sizes = [0, 1, 2, 3, 0.5, 2.5, 1e-9, 1e9, np.inf, np.nan, limits.max, limits.smallest_subnormal]
    return np.array(
        [*sizes, *np.negative(sizes), *random.normal(size=20), *random.normal(size=20) * 30], dtype
    )


def reference(name, arguments):
    """In the next wider type, where there is one, and rounded once."""
    dtype = arguments[0].dtype
    function = getattr(scipy.special if name.startswith("erf") else np, name)
    if dtype.kind in "iu":
        return function(
            *(
                a.astype(np.promote_types(dtype, np.int64) if dtype.kind == "i" else dtype)
                for a in arguments
            )
        )
    if name in ("floor_divide", "remainder"):
        return function(*arguments)
    result = function(*(a.astype(np.promote_types(dtype, np.float64)) for a in arguments))
    return (
        result
        if result.dtype == bool
        else result.astype(dtype if result.dtype.kind == "c" else arguments[0].real.dtype)
    )


@pytest.mark.parametrize(("name", "kinds", "arity"), FUNCTIONS, ids=[row[0] for row in FUNCTIONS])
def test_function(device, name, kinds, arity):
    for dtype in itertools.chain(*(TYPES[kind] for kind in kinds)):
        arguments = [grid.ravel() for grid in np.meshgrid(*[samples(dtype)] * arity)]
        if name == "power" and arguments[1].dtype.kind == "i":
            arguments[1] = np.maximum(arguments[1], 0)
        operands = dict(zip("abc", arguments, strict=False))
        formula = SIGNS.get(name, f"{name}({', '.join(operands)})")
        result = ferry.compute(formula, place=device, **operands).numpy()
        expected = reference(name, arguments)
        if np.dtype(dtype).kind in "iu" or expected.dtype == bool:
            np.testing.assert_array_equal(result, expected, dtype)
            continue
        assert result.dtype == expected.dtype
        eps, tiny = np.finfo(dtype).eps, np.finfo(dtype).smallest_subnormal
        if np.dtype(dtype).kind == "c":
            # An exponent's rounding grows with its size, and 0 has no power with a negative part.
            ulps = 400 if name == "power" else 8
            finite = np.isfinite(expected) & (name != "power" or abs(arguments[0]) > 1e-9)
            np.testing.assert_allclose(
                result[finite], expected[finite], ulps * eps, 2 * eps, err_msg=dtype
            )
            assert name == "power" or not np.isfinite(result[~finite]).any()
            continue
        # SciPy's erfc itself errs by more in its tail.
        ulps = 300 if (name, dtype) == ("erfc", "float64") else 5
        if name == "hypot":  # infinity is one unit in the last place from the largest number
            overflows = np.isinf(result) & (expected == np.finfo(dtype).max)
            result = np.where(overflows, expected, result)
        np.testing.assert_allclose(result, expected, ulps * eps, 2 * tiny, err_msg=dtype)
        if name not in ("minimum", "maximum", "fmin", "fmax", "clip"):
            zeros = (expected == 0) & (result == 0)
            np.testing.assert_array_equal(np.signbit(result[zeros]), np.signbit(expected[zeros]))


@pytest.mark.parametrize("dtype", TYPES["c"])
def test_complex_functions_reach_the_ends_of_the_range(device, dtype):
    huge, tiny = np.finfo(dtype).max, np.finfo(dtype).smallest_subnormal
    z = np.array([complex(huge, huge), complex(-huge, 1), complex(3 * tiny, 4 * tiny), 800], dtype)
    for name in ("sqrt", "log"):
        result = ferry.compute(f"{name}(z)", z=z, place=device).numpy()
        np.testing.assert_allclose(result, getattr(np, name)(z), 4 * np.finfo(dtype).eps)
    for name in ("exp", "sinh", "cosh", "tanh"):
        assert complex(ferry.compute(f"{name}(z)", z=z[3:], place=device)[0]) == getattr(np, name)(
            z[3]
        )
