"""ferry.Array's operators and methods, against NumPy's."""

import itertools
import operator

import numpy as np
import pytest

import ferry
from support.formulas import TYPES, lay_out, pick, random_values

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
ARITHMETIC += ["lshift", "rshift", "and", "or", "xor"]
NUMBERS = [True, 0, 2, 3, -1, 200, 2**40, 2**63, 2**70, 0.5, 2.0, -0.1, 1j]


def values(dtype, shape=(5, 40), seed=1):
    return np.asarray(random_values(np.random.default_rng(seed), dtype, shape, 0.4)).astype(dtype)


def some(device, cases, most):
    """A GPU compiles a kernel for each case, and so gets a seeded sample."""
    cases = list(cases)
    order = np.random.default_rng(1).permutation(len(cases))
    return cases if device == "cpu" else [cases[i] for i in order[:most]]


def assert_agrees(function, arguments, device, what):
    """The same type and values, or the same kind of exception."""
    own = [
        ferry.asarray(x, place=device, copy=True) if isinstance(x, np.ndarray) else x
        for x in arguments
    ]
    try:
        expected = np.asarray(
            function(*(x.copy() if isinstance(x, np.ndarray) else x for x in arguments))
        )
    except (TypeError, ValueError, OverflowError) as error:
        kind = next(k for k in (TypeError, ValueError, OverflowError) if isinstance(error, k))
        with pytest.raises(kind):
            function(*own)
        return
    result = function(*own)
    assert isinstance(result, ferry.Array) and result.place.startswith(device), what
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape), what
    if expected.dtype.kind in "biu":
        np.testing.assert_array_equal(result.numpy(), expected, what)
        return
    # Complex infinities have no agreed parts, and a complex power loses digits to its exponent.
    is_complex, limits = expected.dtype.kind == "c", np.finfo(expected.dtype)
    compared = np.isfinite(expected) & np.isfinite(result.numpy()) if is_complex else ...
    tolerance = limits.eps * (3000 if is_complex else 4)
    np.testing.assert_allclose(
        result.numpy()[compared], expected[compared], tolerance, limits.tiny, err_msg=what
    )


def suits(name, a, b):
    if np.iscomplexobj(a) or np.iscomplexobj(b):
        # Complex numbers have no order in Ferry, and a huge exponent leaves no digits anywhere.
        has_small_exponent = np.iscomplexobj(a) and np.ndim(a) > 0 == np.ndim(b) and abs(b) < 4
        return has_small_exponent if "pow" in name else name not in ("lt", "le", "gt", "ge")
    # Beside bools, NumPy squares in int8, and trips over a huge integer before all else.
    has_bools = any(getattr(x, "dtype", None) == np.dtype(bool) for x in (a, b))
    numbers = [x for x in (a, b) if np.ndim(x) == 0]
    return not has_bools or not any(x >= 2**63 or (x == 2 and name == "pow") for x in numbers)


@pytest.mark.parametrize(
    "name", [*ARITHMETIC, *(f"i{name}" for name in ARITHMETIC), "lt", "le", "gt", "ge"]
)
def test_binary_operator(device, name):
    function = getattr(operator, f"__{name}__")
    cases = [(values(a), values(b, (40,), 2)) for a, b in itertools.product(TYPES, TYPES)]
    cases += [(values(a), number) for a in TYPES for number in NUMBERS]
    cases += [(number, values(a)) for a in TYPES for number in NUMBERS if name[0] != "i"]
    if "pow" in name:
        cases += [
            (values(a), values(b, (40,)) % 9) for a, b in itertools.product(TYPES[1:9], repeat=2)
        ]
        cases += [(values(a), power) for a in TYPES[-2:] for power in (2, 3, -1, 0.5, 1j)]
    for arguments in some(device, cases, 12):
        if suits(name, *arguments):
            kinds = [getattr(x, "dtype", x) for x in arguments]
            assert_agrees(function, arguments, device, f"{name} of {kinds}")


UNARY = {
    "neg": operator.neg, "pos": operator.pos, "abs": abs, "invert": operator.invert,
    "real": lambda a: a.real, "imag": lambda a: a.imag, "conj": lambda a: a.conj(),
}  # fmt: skip


@pytest.mark.parametrize("name", UNARY)
def test_unary_operator(device, name):
    for dtype in some(device, TYPES, 6):
        assert_agrees(UNARY[name], [values(dtype)], device, dtype)


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
def test_astype_truncates_and_wraps(device):
    for given, wanted in some(device, itertools.product(TYPES, TYPES), 30):
        x = values(given)
        if x.dtype.kind in "fc" and np.dtype(wanted).kind in "iu":
            # NumPy leaves it open what becomes of a real that the integers do not hold.
            x = (
                np.nan_to_num(x.real, posinf=0, neginf=0)
                .clip(-100 * (wanted[0] != "u"), 100)
                .astype(given)
            )
        assert_agrees(operator.methodcaller("astype", wanted), [x], device, f"{given} to {wanted}")
    a = ferry.zeros(3, "complex64")
    assert a.astype("complex64", copy=False) is a
    with pytest.warns(np.exceptions.ComplexWarning):
        a.astype("float32")


@pytest.mark.parametrize("name", ["sum", "mean", "min", "max", "argmin", "argmax", "any", "all"])
def test_reduction_method(device, name):
    options = [{}, {"axis": 0}, {"axis": -1, "keepdims": True}, {"keepdims": True}, {"axis": 3}]
    options += [] if "arg" in name else [{"axis": (0, 2)}, {"axis": ()}, {"axis": (0, 0)}]
    types = {"sum": ["int8", "float64"], "mean": ["float32"]}
    options += [{"dtype": dtype} for dtype in types.get(name, [])]
    for dtype, chosen, shape in some(
        device, itertools.product(TYPES, options, [(4, 3, 5), (0, 3, 2)]), 20
    ):
        x = values(dtype, shape)
        if name in ("sum", "mean") and (
            x.dtype.kind in "fc" or name == "mean" or chosen.get("dtype") == "float64"
        ):
            # Small whole numbers, whose sum is exact in any order.
            x = (
                np.arange(x.size).reshape(shape) % 7 * (1 + 1j if x.dtype.kind == "c" else 1)
            ).astype(dtype)
        if x.dtype.kind != "c" or (name in ("sum", "mean", "any", "all") and "dtype" not in chosen):
            assert_agrees(
                operator.methodcaller(name, **chosen), [x], device, f"{dtype} {shape} {chosen}"
            )


def test_a_sum_in_a_real_type_does_not_wrap(device):
    assert float(ferry.asarray([2**62] * 4).sum(dtype=float)) == 2.0**64


def test_a_single_value_is_a_number_and_an_index(device):
    a, out = ferry.asarray([1.0, 7.5, 3.0]), np.zeros(())
    assert (float(a[a.argmax()]), f"{a.sum():.2f}", bool(a.any())) == (7.5, "11.50", True)
    a.max(out=out)
    assert out == 7.5


def test_parts_are_views(device):
    a = ferry.zeros(3, "complex64")
    a.real[1:], a.imag[0] = 2, 5
    assert a.numpy().tolist() == [5j, 2, 2]


def test_numpy_still_gives_numpy_arrays(device):
    x = np.arange(6.0).reshape(2, 3) + 1j
    a, real = ferry.asarray(x), ferry.asarray(x.real)
    for function in (np.sum, np.mean, np.min, np.amax, np.argmin, np.argmax, np.any, np.all):
        assert type(function(real)) is type(function(x.real))
        assert function(a=real, axis=1).tolist() == function(x.real, axis=1).tolist()
    results = [
        np.real(a),
        np.imag(a),
        np.conj(a),
        np.add(a, a),
        x + a,
        x < a,
        a == a,
        a != 1,
        np.concatenate([a, a]),
    ]
    assert [type(result) for result in results] == [np.ndarray] * len(results)
    assert (np.shape(a), np.std(real)) == ((2, 3), np.std(x.real))
    assert [type(result) for result in (a + x, real < x.real, 2 * a, a * [1, 2, 3])] == [
        ferry.Array
    ] * 4
    with pytest.raises(TypeError, match="unsupported operand"):
        a + object()


def test_bfloat16_goes_by_the_rules_of_float16(device):
    a = ferry.asarray([1.0, 3e38], "bfloat16")
    assert "bfloat16" in repr(a / 2) and (a * ferry.zeros(2, "float16")).dtype == np.float32
    assert (a / 2).astype("float32").numpy().tolist() == (a.astype("float32").numpy() / 2).tolist()


def test_operators_keep_their_order_with_other_work(device):
    a = ferry.zeros(1 << 22, "int32")
    for _ in range(50):
        a += (a + 1) - a
    assert (a.numpy() == 50).all() and int((a + a)[-1]) == 100


def test_assignment_under_a_mask(device):
    random = np.random.default_rng(1)
    for dtype in some(device, TYPES, 6):
        x, mask = values(dtype, (4, 5, 3)), random.random((4, 5, 3)) < 0.5
        pixels = mask[..., 0]
        for key, value in [
            (mask, 1),
            (pixels, [1, 0, 1]),
            (mask, np.arange(mask.sum()) % 2),
            (pixels[:, 0].tolist(), 0),
        ]:
            a, expected = lay_out(random, x, dtype, device)[0], x.copy()
            a[pick(random, [key, ferry.asarray(key)])] = value
            expected[key] = value
            np.testing.assert_array_equal(a.numpy(), expected)
    a = ferry.asarray([2**62 + 1, -5, 7])
    a[a < 0] = 2.5
    assert a.numpy().tolist() == [2**62 + 1, 3, 7]
    with pytest.raises(IndexError, match="the mask has the shape"):
        a[np.ones(2, bool)] = 0
    with pytest.raises(ValueError, match="3 input values"):
        a[a == 3] = [1, 2, 3]


def test_copy_where(device):
    x, mask = values("int16"), values("bool", (40,))
    for src in (values("int64", (5, 1), 2), 9):
        a, expected = ferry.asarray(x, copy=True), x.copy()
        ferry.copy(a, src, where=mask)
        ferry.copy(a, 0, where=False)
        np.copyto(expected, src, where=mask)
        np.testing.assert_array_equal(a.numpy(), expected)
    with pytest.raises(TypeError, match="where must be bool"):
        ferry.copy(a, 0, where=x)
    with pytest.raises(TypeError, match="same_kind"):
        ferry.copy(a, x / 2, where=mask)
