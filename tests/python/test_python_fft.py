"""ferry.fft against NumPy: each kind of plan, each length, and the SciPy back end."""

import re

import numpy as np
import pytest
import scipy.fft

import ferry

KINDS = ["fftn", "ifftn", "rfftn", "irfftn"]


def noise(shape, dtype, order="C"):
    values = np.random.default_rng(1).uniform(-100, 100, (2, *shape))
    is_complex = np.dtype(dtype).kind == "c"
    return (values[0] + 1j * values[1] if is_complex else values[0]).astype(dtype, order)


def assert_close(got, wanted, case=""):
    got = ferry.asarray(got, place="cpu").numpy()
    assert got.shape == wanted.shape, case
    error = np.linalg.norm(got - wanted) / np.linalg.norm(wanted)
    assert error < 8 * np.finfo(got.dtype).eps, case


def check(kind, x, axes, s=None):
    """Returns the plan. The source lies on the device, and must not change."""
    there = ferry.asarray(x.T).T if x.flags.fnc else ferry.asarray(x)
    plan = ferry.fft.explain(there, kind, s, axes)
    wanted = getattr(np.fft, kind)(x.astype(np.result_type(x, float)), s, axes)
    assert_close(getattr(ferry.fft, kind)(there, s, axes), wanted, f"{kind} {x.shape}: {plan}")
    assert np.array_equal(there.numpy(), x)
    return plan


KERNEL, LANES = r"sweep kernel, \d+ signals in \d stages", r"vector lanes, \d+ signals"


@pytest.mark.parametrize(
    ("kind", "shape", "form", "axis", "n", "on_gpu", "on_cpu"),
    [
        ("fftn", (300, 512), "c8", 1, 512, "cuFFT", LANES),
        ("ifftn", (300, 512), "c8", 1, 512, f"{KERNEL}, scale", f"{LANES}, scale"),
        ("fftn", (64, 4096), "c8", 0, 64, "cuFFT", LANES),
        ("fftn", (2, 8, 1 << 19), "c8", 1, 8, "cuFFT", LANES),
        ("fftn", (300, 120, 130), "c8", 1, 120, KERNEL, LANES),
        ("fftn", (30, 120, 130), "c16 F", 1, 120, KERNEL, LANES),
        ("fftn", (32, 1024, 48), "c8 F", 1, 1024, f"gather, {KERNEL}", LANES),
        ("rfftn", (40000, 90), "i2", 1, 96, KERNEL, LANES),
        ("irfftn", (5, 47, 3000), "c8", 1, 94, "sweep kernel with a large prime.*", LANES + ".*"),
        (
            "fftn",
            (3, 431, 2000),
            "c16",
            1,
            431,
            "sweep kernel with Blue.*",
            "vector lanes with B.*",
        ),
        ("ifftn", (9, 70000), "c8", 1, 70000, "cuFFT, scale", "four steps, .*"),
        ("ifftn", (70000, 9), "c8 F", 0, 70000, "cuFFT, scatter and scale", "four steps, .*"),
        ("fftn", (70000, 9), "c16", 0, 70000, "gather, cuFFT, scatter", "four steps, .*"),
        ("rfftn", (3, 70000), "u1", 1, 70001, "gather, cuFFT", "four steps with Bluestein's.*"),
        ("irfftn", (70000, 3), "c8", 0, 140000, "gather and scale, cuFFT, scatter", "four steps.*"),
        ("irfftn", (20000,), "c16", 0, 40000, "gather, cuFFT, scale", "FFTW, .*"),
    ],
)
def test_each_kind_of_plan(device, kind, shape, form, axis, n, on_gpu, on_cpu):
    plan = check(kind, noise(shape, *form.split()), [axis], [n])
    assert re.fullmatch(f"axis {axis} of {n}: {on_gpu if device == 'cuda' else on_cpu}", plan)


@pytest.mark.parametrize("kind", KINDS[:3])
def test_several_axes_in_one_call(device, kind):
    for shape, axes in (((3, 40000, 48), (1, 2)), ((40000, 3, 14), (0, 1, 2))):
        plan = check(kind, noise(shape, "f4" if kind == "rfftn" else "c8"), axes)
        assert ("cuFFT, with the next" in plan) == (device == "cuda")


@pytest.mark.parametrize("kind", KINDS)
def test_every_short_length(device, kind):
    for n in range(1, 440):
        dtype = ("f4", "f8", "c8", "c16")[2 * (kind != "rfftn") + n // 2 % 2]
        check(kind, noise((2, n // 2 + 1 if kind == "irfftn" else n, 5), dtype), [1], [n])


@pytest.mark.parametrize("kind", KINDS)
def test_long_lengths(device, kind):
    draw = np.random.default_rng(2)
    for turn in range(24):
        n = int(2 ** draw.uniform(9, 16))
        n = ferry.fft.fast_size(n) if turn % 2 else n
        dtype = ("f4", "f8", "c8", "c16")[2 * (kind != "rfftn") + draw.integers(2)]
        shape = [[n], [9, n], [n, 5], [2, n, 3]][draw.integers(4)]
        axis = shape.index(n)
        shape[axis] = int(draw.integers(n // 2, n + 2))
        check(kind, noise(shape, dtype), [axis], [n])


def test_a_nan_stays_in_its_own_signal(device):
    for kind, n in (("rfftn", 45), ("rfftn", 64), ("fftn", 59), ("irfftn", 45)):
        x = noise((7, n), "f4")
        x[3, 0] = np.nan
        got = getattr(ferry.fft, kind)(x, [n], [1]).numpy()
        assert np.isnan(got).any(axis=1).tolist() == [row == 3 for row in range(7)]


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
@pytest.mark.parametrize("suffix", ["", "2", "n"])
def test_scipys_back_end(device, name, suffix):
    function = getattr(scipy.fft, name + suffix)
    x = noise((6, 7, 8), "f4" if name in ("rfft", "ihfft") else "c8")
    lengths = {"s": (9, 5), "axes": (0, 2)} if suffix else {"n": 11, "axis": 1}
    for options in ({}, {**lengths, "norm": "forward", "workers": 2, "overwrite_x": False}):
        wanted = function(x, **options)
        with scipy.fft.set_backend(ferry.fft, only=True):
            got, there = function(x, **options), function(ferry.asarray(x), **options)
        assert type(got) is np.ndarray and got.dtype == wanted.dtype
        assert isinstance(there, ferry.Array if device == "cuda" else np.ndarray)
        assert_close(got, wanted)
        assert_close(there, wanted)


def test_scipy_does_what_ferry_lacks(device):
    x = np.arange(6.0)
    wanted = scipy.fft.dct(x), scipy.fft.fft(x.astype(np.longdouble))
    with scipy.fft.set_backend(ferry.fft):
        assert np.array_equal(scipy.fft.dct(x), wanted[0])
        assert np.array_equal(scipy.fft.fft(x.astype(np.longdouble)), wanted[1])


def test_shifts_stay_where_their_source_is(device):
    x = noise((5, 1, 6, 7), "i2")
    there = ferry.asarray(x)[::-1]
    for name, axes in (("fftshift", None), ("ifftshift", (3, 0)), ("fftshift", (0, 0))):
        got = getattr(ferry.fft, name)(there, axes)
        assert got.place == there.place
        assert np.array_equal(got.numpy(), getattr(np.fft, name)(x[::-1], axes))
    assert ferry.fft.fftshift(np.zeros((0, 3))).shape == (0, 3)
