"""Random formulas and arrays, with what NumPy makes of them under the manual's rules."""

import operator
from typing import NamedTuple

import numpy as np

import ferry

TYPES = [
    "bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64",
    "float16", "float32", "float64", "complex64", "complex128",
]  # fmt: skip
SPECIAL_REALS = [0.0, -0.0, np.nan, np.inf, -np.inf, 1, -1, 0.5, -2.5, 1e-7, 6e4]


def pick(random, items):
    return items[random.integers(len(items))]


def random_values(random, dtype, shape, special=0.2):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return random.random(shape) < np.float64(0.5)
    if dtype.kind == "c":
        return (random.normal(size=shape) + 1j * random.normal(size=shape)) * np.ones((), dtype)
    if dtype.kind == "f":
        usual, rare = random.normal(size=shape) * 50, np.array(SPECIAL_REALS)
    else:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        usual = random.integers(max(low, -100), 100, shape, dtype)
        rare = np.array([low, low + 1, high, high - 1, 0, 1, max(low, -1)], dtype)
    return np.where(random.random(shape) < special, random.choice(rare, shape), usual)


def random_shape(random, most=3000):
    rank = random.integers(0, 6)
    shape = [pick(random, [1, 2, 3, 4, 5, 7, 16, 17, 33, 64, 130]) for _ in range(rank)]
    while np.prod(shape) > most:
        shape[np.argmax(shape)] //= 2
    if rank and most > 3000:
        shape[random.integers(rank)] *= most // np.prod(shape)
    return tuple(map(int, shape))


def lay_out(random, values, dtype, place, order=None):
    """The values in a view that may be permuted, cropped, stepped and flipped, and its parent."""
    rank = np.ndim(values)
    order = random.permutation(rank) if order is None else order
    shape, key, is_plain = [], [], random.random() < 0.4
    for axis in order:
        step = 1 if is_plain else pick(random, [1, 1, 1, 1, -1, -1, 2])
        before, after = (0, 0) if is_plain or random.random() < 0.5 else random.integers(4, size=2)
        span = np.shape(values)[axis] * abs(step)
        shape.append(before + span + after)
        key.append((slice(before, before + span), slice(None, None, step)))
    parent = ferry.asarray(np.full(shape, 77, dtype), place=place, copy=True)
    view = parent[tuple(k[0] for k in key)][tuple(k[1] for k in key)].transpose(np.argsort(order))
    view[...] = np.asarray(values).astype(dtype)
    return view, parent


def convert(values, dtype):
    """Ferry's rule for a copy."""
    values, dtype = np.asarray(values), np.dtype(dtype)
    if dtype.kind not in "iu" or values.dtype.kind == "b":
        return values.astype(dtype)
    exact = values.astype(np.longdouble)
    rounded = np.nan_to_num(np.trunc(exact + np.copysign(0.5, exact) * (values.dtype.kind == "f")))
    limits = (np.longdouble(limit) for limit in (np.iinfo(dtype).min, np.iinfo(dtype).max))
    return np.clip(rounded, *limits).astype(dtype)


def needs_double(dtype):
    return np.dtype(dtype).name in ("int32", "uint32", "int64", "uint64", "float64", "complex128")


class Term(NamedTuple):
    text: str
    values: np.ndarray
    is_number: bool = False

    @property
    def kind(self):
        return self.values.dtype.kind

    @property
    def is_double(self):
        return not self.is_number and self.values.dtype in (np.float64, np.complex128)


class Trees:
    """Builds formulas from operations that are exact in IEEE arithmetic, so that any difference
    from NumPy is a fault."""

    def __init__(self, random, operands, shape, is_double):
        self.random, self.operands, self.shape, self.is_double = random, operands, shape, is_double

    def common(self, terms, is_real=False, wraps=True):
        kinds = {term.kind for term in terms}
        if not is_real and kinds <= set("biu"):
            has_unsigned = any(term.values.dtype == np.uint64 for term in terms)
            cast = (lambda v, t: v.astype(t)) if wraps else convert
            return [cast(term.values, np.uint64 if has_unsigned else np.int64) for term in terms]
        is_double = self.is_double or any(term.is_double for term in terms)
        real = np.float64 if is_double else np.float32
        dtype = np.result_type(real, 1j) if "c" in kinds else real
        return [term.values.astype(dtype) for term in terms]

    def leaf(self):
        if self.shape and self.random.random() < 0.1:
            axis = int(self.random.integers(len(self.shape)))
            return Term(f"index({axis})", np.indices(self.shape, sparse=True)[axis])
        name = pick(self.random, list(self.operands))
        return Term(name, self.operands[name])

    def other(self, depth):
        if self.random.random() < 0.7:
            return self.tree(depth)
        number = pick(self.random, [0, 1, 2, 3, -1, -7, 255, 70000, 2**40, 0.5, -2.25, 0.1, 1e30])
        return Term(f"({number})", np.array(number), True)

    def arithmetic(self, a, b):
        signs = {"+": np.add, "-": np.subtract}
        if "c" not in (a.kind, b.kind):
            signs |= {"*": np.multiply, "/": np.divide, "//": np.floor_divide, "%": np.remainder}
        if {a.kind, b.kind} <= set("biu"):
            signs |= {"&": np.bitwise_and, "|": np.bitwise_or, "^": np.bitwise_xor}
            signs |= {"<<": np.left_shift, ">>": np.right_shift}
        sign = pick(self.random, list(signs))
        values = signs[sign](*self.common([a, b], sign == "/"))
        is_bool = a.kind == b.kind == "b" and sign in "&|^"
        return Term(f"({a.text} {sign} {b.text})", np.asarray(values, bool if is_bool else None))

    def comparison(self, a, b):
        signs = {"==": operator.eq, "!=": operator.ne}
        if "c" not in (a.kind, b.kind):
            signs |= {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
        sign = pick(self.random, list(signs))
        if {a.kind, b.kind} <= set("biu"):
            dtype = np.longdouble
        else:
            array, number = (b, a) if a.is_number else (a, b)
            is_single = number.is_number and array.kind in "fc" and not array.is_double
            dtype = np.complex64 if is_single else np.complex128
        sides = [side.values.astype(dtype) for side in (a, b)]
        if "c" not in (a.kind, b.kind):
            sides = [side.real for side in sides]
        return Term(f"({a.text} {sign} {b.text})", np.asarray(signs[sign](*sides)))

    def choice(self, a, b, depth):
        mask = self.tree(depth)
        values = np.where(mask.values != 0, *self.common([a, b], wraps=False))
        values = values.astype(bool) if a.kind == b.kind == "b" else values
        return Term(f"where({mask.text}, {a.text}, {b.text})", values)

    def function(self, a):
        if a.kind == "b" and self.random.random() < 0.5:
            return Term(f"(~{a.text})", np.asarray(~a.values))
        if a.kind != "c" and self.random.random() < 0.4:
            name = pick(self.random, TYPES)
            return Term(f"{name}({a.text})", convert(a.values, name))
        names = ["negative", "real", "imag", "conj"]
        names += [] if a.kind == "c" else ["abs", "sign", "square", "sqrt", "floor", "rint"]
        name = pick(self.random, names)
        (values,) = self.common([a], name == "sqrt")
        keeps = name in ("floor", "rint") and values.dtype.kind != "f"
        return Term(f"{name}({a.text})", values if keeps else np.asarray(getattr(np, name)(values)))

    def tree(self, depth):
        if depth == 0 or self.random.random() < 0.1:
            return self.leaf()
        draw, a = self.random.random(), self.tree(depth - 1)
        if draw < 0.25:
            return self.function(a)
        b = self.other(depth - 1)
        a, b = (a, b) if self.random.random() < 0.5 else (b, a)
        if draw < 0.75:
            return self.arithmetic(a, b)
        return self.comparison(a, b) if draw < 0.88 else self.choice(a, b, depth - 1)


def assert_same(result, expected, what):
    """Equal, NaN for NaN and zero for zero of the same sign."""
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype), what
    for ours, theirs in ((result.real, expected.real), (result.imag, expected.imag)):
        np.testing.assert_array_equal(ours, theirs, what)
        if result.dtype.kind == "f":
            is_zero = theirs == 0
            np.testing.assert_array_equal(
                np.signbit(ours)[is_zero], np.signbit(theirs)[is_zero], what
            )
