"""Seeded images for the filters' tests, and their comparison with SciPy's results in double."""

import os
import random

import numpy as np

import ferry

FILTER_MODES = ["constant", "nearest", "mirror", "reflect", "wrap"]
SAMPLING_MODES = ["constant", "grid-constant", "nearest", "mirror", "reflect", "grid-wrap"]
REAL_TYPES = [
    "f4",
    "f4",
    "f4",
    "u2",
    "u2",
    "f8",
    "f8",
    "u1",
    "i1",
    "i2",
    "i4",
    "u4",
    "i8",
    "u8",
    "f2",
]


def draws(device, on_cpu, on_gpu):
    """A GPU compiles kernels for each case, and so gets fewer."""
    count = (on_gpu if device == "cuda" else on_cpu) * int(
        os.environ.get("FERRY_TEST_PERCENT", 100)
    )
    return [Draw(seed, device) for seed in range(max(count // 100, 1))]


class Sliced:
    """The least that makes a store."""

    def __init__(self, values, chunks=None):
        self.values, self.chunks, self.elements_read, self.writes = values, chunks, 0, 0
        self.shape, self.dtype, self.ndim = values.shape, values.dtype, values.ndim

    def __getitem__(self, key):
        self.elements_read += self.values[key].size
        return self.values[key]

    def __setitem__(self, key, values):
        self.writes += 1
        self.values[key] = values


class Draw(random.Random):
    def __new__(cls, seed, device):
        return super().__new__(cls)

    def __init__(self, seed, device):
        super().__init__(seed)
        self.number, self.device, self.numpy = seed, device, np.random.default_rng(seed)

    def one_in(self, n):
        return self.randrange(n) == 0

    def shape(self, elements, ranks=(1, 2, 2, 3, 3, 3, 4, 5)):
        """About this many elements, where some axes may be very short."""
        rank = self.choice(ranks)
        lengths = [self.choice([1, 2, 3, 5]) if a and self.one_in(5) else 0 for a in range(rank)]
        side = (elements / np.prod([n or 1 for n in lengths])) ** (1 / lengths.count(0))
        lengths = [n or max(round(side * self.uniform(0.6, 1.5)), 1) for n in lengths]
        return tuple(self.sample(lengths, rank))

    def values(self, shape, dtype):
        dtype = np.dtype(dtype)
        if dtype.kind == "c":
            return (self.values(shape, "f8") + 1j * self.values(shape, "f8")).astype(dtype)
        low = 0 if dtype.kind == "u" else -100
        return self.numpy.uniform(low, 100, shape).astype(dtype)

    def placed(self, values):
        """The same values in any order and direction, perhaps with gaps, and perhaps on the GPU."""
        axes = list(range(values.ndim))
        axes = self.choice([axes, axes, axes[::-1], self.sample(axes, len(axes))])
        steps = [self.choice([1] * 8 + [-1, 2]) for _ in axes]
        shape = [values.shape[a] * abs(step) for a, step in zip(axes, steps, strict=True)]
        is_numpy = self.device == "cpu" or self.one_in(4)
        whole = (np if is_numpy else ferry).zeros(shape, values.dtype)
        view = whole[tuple(slice(None, None, step) for step in steps)].transpose(np.argsort(axes))
        ferry.copy(view, values)
        return view

    def output(self, shape, dtype):
        """None for one of this type, or else an array of some type that is filled with poison."""
        if self.one_in(2):
            return None
        if self.one_in(2) and np.dtype(dtype).kind != "c":
            dtype = self.choice(REAL_TYPES)
        return self.placed(np.full(shape, 77, dtype))


def to_numpy(array):
    return (
        array.values
        if isinstance(array, Sliced)
        else np.asarray(array if isinstance(array, np.ndarray) else array.numpy())
    )


def in_double(values):
    return values.astype("c16" if values.dtype.kind == "c" else "f8")


def is_single(*dtypes):
    return all(np.dtype(t).itemsize <= 2 or np.dtype(t) in ("f4", "c8") for t in dtypes)


def assert_close(result, expected, source_type, case, scale=None, longest=0):
    """Within the rounding of the work and of the result's type, where integers saturate."""
    result = to_numpy(result)
    assert result.shape == expected.shape, case
    finite = np.isfinite(expected)
    scale = scale or np.abs(expected[finite]).max(initial=100)
    error = scale * ((2e-6 if is_single(source_type, result.dtype) else 1e-13) + longest * 1e-15)
    if result.dtype.kind in "iu":
        limits = np.iinfo(result.dtype)
        expected, error = np.clip(np.nan_to_num(expected), limits.min, limits.max), error + 0.5
    elif result.dtype in ("f2", "f4", "c8"):
        error += scale * float(np.finfo(result.dtype).eps)
    np.testing.assert_allclose(in_double(result), expected, 0, error, err_msg=str(case))


def under_the_least_limit(work, limit):
    """Doubles the limit until the work is not refused."""
    try:
        while True:
            ferry.set_memory_limit(limit)
            try:
                return work()
            except MemoryError:
                limit *= 2
    finally:
        ferry.set_memory_limit(None)
