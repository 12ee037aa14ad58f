"""Seeded random trees over random types and layouts, against NumPy."""

import math
import os
import re

import numpy as np
import pytest

import ferry
from support.formulas import (
    TYPES,
    Trees,
    assert_same,
    convert,
    lay_out,
    needs_double,
    pick,
    random_shape,
    random_values,
)  # fmt: skip

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
PERCENT = int(os.environ.get("FERRY_TEST_PERCENT", 100))

# A GPU has kernels of its own for arrays of over 2**20 elements that have a short axis.
LARGE = 1_300_000


def seeds(device, batch, is_large):
    """A GPU compiles a kernel for each case."""
    count = 10 if is_large else 25 if device == "cuda" else 250
    return range(1000 * batch, 1000 * batch + math.ceil(count * PERCENT / 100))


class Case:
    def __init__(self, seed, device, is_large, dst_type=None):
        self.random = random = np.random.default_rng(seed)
        self.shape = random_shape(random, LARGE if is_large else pick(random, [3000] * 9 + [99000]))
        self.order = random.permutation(len(self.shape)) if random.random() < 0.6 else None
        self.place = device
        types = TYPES if random.random() < 0.5 else [t for t in TYPES if not needs_double(t)]
        drawn = pick(random, types)
        self.dst_type = dst_type or drawn
        self.values = {}
        for name in "abc"[: random.integers(1, 4)]:
            stretches = random.random() < 0.4 and name != "a"
            shape = [1 if stretches and random.random() < 0.5 else n for n in self.shape]
            dtype = pick(random, types)
            self.values[name] = np.asarray(random_values(random, dtype, shape)).astype(dtype)
        # Only the operands that a formula names settle its precision.
        state, used = random.bit_generator.state, list(self.values)
        for _ in range(2):
            random.bit_generator.state = state
            is_double = any(needs_double(self.values[name].dtype) for name in used)
            is_double |= needs_double(self.dst_type)
            trees = Trees(random, self.values, self.shape, is_double)
            self.tree = trees.tree(2 if is_large else random.integers(0, 5))
            used = re.findall(r"\b[abc]\b", self.tree.text)
        self.is_double = is_double
        self.whole = np.broadcast_shapes(*(self.values[name].shape for name in used))
        self.operands = {name: self.place_array(v, v.dtype)[0] for name, v in self.values.items()}

    def place_array(self, values, dtype):
        place = self.place if self.random.random() < 0.9 else "cpu"
        order = self.order if np.ndim(values) == len(self.shape) else None
        return lay_out(self.random, values, dtype, place, order)

    def compute(self, formula, shape, dtype, **options):
        """The result, once it is known that nothing around it has changed."""
        out, parent = self.place_array(np.full(shape, 77), dtype)
        ferry.compute(formula, out=out, place=self.place, **options, **self.operands)
        result = out.numpy().copy()
        out[...] = 77
        assert (parent.numpy() == np.array(77).astype(dtype)).all(), formula
        return result


@pytest.mark.parametrize("is_large", [False, True], ids=["small", "large"])
@pytest.mark.parametrize("batch", range(4))
def test_elementwise(device, batch, is_large):
    for seed in seeds(device, batch, is_large):
        case = Case(seed, device, is_large)
        dtype = case.dst_type
        if case.tree.kind == "c":
            dtype = "complex128" if needs_double(dtype) else "complex64"
        expected = np.broadcast_to(convert(case.tree.values, dtype), case.shape)
        assert_same(
            case.compute(case.tree.text, case.shape, dtype), expected, f"{seed}: {case.tree.text}"
        )


def reduced(name, values, axes):
    if not name.startswith("arg"):
        return getattr(np, name)(values, axes, keepdims=True)
    kept = [a for a in range(values.ndim) if a not in axes]
    rows = values.transpose([*kept, *axes]).reshape([values.shape[a] for a in kept] + [-1])
    return np.expand_dims(getattr(np, name)(rows, -1), axes)


def check_sum(case, name, values, axes, what):
    is_complex = values.dtype.kind == "c"
    dtype = (
        ("complex128", "complex64")[not case.is_double]
        if is_complex
        else ("float64", "float32")[not case.is_double]
    )
    exact = values.astype(np.clongdouble if is_complex else np.longdouble)
    expected = reduced(name, exact, axes)
    result = case.compute(
        f"{name}({case.tree.text})", expected.shape, dtype, axis=axes, keepdims=True
    )
    # One rounding of the total, and what is lost in double precision.
    is_single = not case.tree.is_double and values.dtype.kind in "fc"
    lost = reduced(name, abs(exact), axes) * (1e-12 if is_single else 2e-16)
    for part in (np.real, np.imag):
        is_near = abs(part(result) - part(expected)) <= np.finfo(dtype).eps * abs(expected) + lost
        rounded = part(expected).astype(part(result).dtype)
        is_same = (part(result) == rounded) | np.isnan(rounded) & np.isnan(part(result))
        assert (is_near | is_same | ~np.isfinite(lost) & is_complex).all(), what


@pytest.mark.parametrize("is_large", [False, True], ids=["small", "large"])
@pytest.mark.parametrize("batch", range(4, 8))
def test_reductions(device, batch, is_large):
    for seed in seeds(device, batch, is_large):
        case = Case(seed, device, is_large, "float32")
        if case.whole != case.shape:
            continue
        values = np.broadcast_to(case.tree.values, case.shape)
        axes = tuple(a for a in range(values.ndim) if case.random.random() < 0.5)
        names = ["sum", "mean", "any", "all"] + ["min", "max", "argmin", "argmax"] * (
            case.tree.kind != "c"
        )
        name = pick(case.random, names)
        formula = f"{name}({case.tree.text})"
        what = f"{seed}: {formula} of {case.shape} along {axes}"
        if name == "mean" or (name == "sum" and case.tree.kind in "fc"):
            check_sum(case, name, values, axes, what)
            continue
        if name == "sum":
            case = Case(seed, device, is_large, "int64")
            values = np.broadcast_to(case.tree.values, case.shape)
            values = values.astype(np.uint64 if values.dtype == np.uint64 else np.int64)
        expected = np.asarray(reduced(name, values, axes))
        result = ferry.compute(formula, axis=axes, keepdims=True, place=device, **case.operands)
        np.testing.assert_array_equal(result.numpy(), expected, what)
