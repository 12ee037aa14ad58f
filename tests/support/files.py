"""Seeded arrays for files, and checks of what Ferry reads from them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ferry

NUMBERS = "u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8 c8 c16".split()  # noqa: SIM905


def noise(shape, dtype="u2", seed=1):
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        native = dtype.newbyteorder("=")
        return np.asarray(rng.integers(limits.min, limits.max, shape, native, True), dtype)
    values = rng.normal(size=shape) * 99
    if dtype.kind == "c":
        values = values + 1j * rng.normal(size=shape)
    return np.asarray(values > 0 if dtype.kind == "b" else values, dtype)


def crops(shape, count=5):
    rng = np.random.default_rng(2)
    for _ in range(count if all(shape) else 0):
        bounds = [sorted(rng.choice(n + 1, 2, replace=False)) for n in shape]
        yield tuple(slice(low, high, rng.choice([1, 1, 2, 7])) for low, high in bounds)


def assert_reads(path, wanted, name=None):
    """Whole, transposed and in crops."""
    wanted = np.asarray(wanted)
    wanted = wanted.astype(wanted.dtype.newbyteorder("="))
    opened = ferry.open(path, name)
    assert_array_equal(opened.numpy(), wanted, strict=True)
    assert_array_equal(ferry.asarray(opened.T, place="cpu").numpy(), wanted.T, strict=True)
    for key in crops(wanted.shape):
        assert_array_equal(opened[key].numpy(), wanted[key], strict=True, err_msg=str(key))
    return opened


def assert_unreadable(path, *words, name=None):
    with pytest.raises((OSError, ValueError)) as refusal:
        ferry.open(path, name).numpy()
    message = str(refusal.value)
    assert "\n" not in message and all(word in message for word in words), message
