"""What ferry.ndimage promises beyond SciPy's values."""

import inspect

import numpy as np
import pytest
from scipy import ndimage as scipy_ndimage

import ferry
from ferry import ndimage
from support.images import Sliced, assert_close, to_numpy

X = np.random.default_rng(1).integers(0, 1000, (30, 41, 52)).astype("u2")


@pytest.mark.parametrize("name", ndimage.__all__)
def test_arguments_and_defaults_are_scipys(name):
    ours, theirs = (
        [
            (p.name, p.default, p.kind)
            for p in inspect.signature(getattr(module, name)).parameters.values()
        ]
        for module in (ndimage, scipy_ndimage)
    )
    assert [parameter for parameter in ours if parameter[0] != "method"] == theirs


def test_the_result_is_of_the_inputs_kind_and_order(device):
    expected = ndimage.gaussian_filter(X, 1)
    assert type(expected) is np.ndarray and expected.dtype == X.dtype
    for x in (np.asfortranarray(X), Sliced(X), X.astype(">u2")):
        result = ndimage.gaussian_filter(x, 1)
        assert type(result) is np.ndarray and np.abs(result - expected.astype(int)).max() <= 1
        assert result.flags.f_contiguous == to_numpy(x).flags.fnc
    placed = ferry.asarray(X)
    result = ndimage.gaussian_filter(placed, 1)
    assert type(result) is ferry.Array and result.place == placed.place
    assert ndimage.median_filter([3, 1, 2], 3).tolist() == [3, 2, 2]


def test_arrays_of_cupy_and_pytorch(device):
    if device == "cpu":
        pytest.skip("this is for arrays on a GPU")
    cupy, torch = pytest.importorskip("cupy"), pytest.importorskip("torch")
    x, weights = X.astype("f4"), np.arange(27.0).reshape(3, 3, 3) / 351
    for put in (cupy.asarray, lambda values: torch.from_numpy(values).cuda()):
        out = put(0 * x)
        assert ndimage.convolve(put(x), put(weights), out) is out
        assert_close(ferry.asarray(out), scipy_ndimage.convolve(x, weights, float), "f4", put)
        assert ndimage.affine_transform(put(x), put(np.eye(3))).place == "cuda:0"


def test_an_integer_result_is_rounded_once_and_saturates(device):
    assert (ndimage.gaussian_filter(np.full((40, 40, 40), 65535, "u2"), 1.7) == 65535).all()
    assert ndimage.uniform_filter(np.array([[0, 1], [1, 1]], "u1"), 2)[1, 1] == 1
    assert ndimage.correlate1d(np.array([200, 100, 0], "u1"), [-2, 2]).tolist() == [0, 0, 0]
    assert ndimage.correlate1d(np.array([0, 100, 255], "u1"), [-2, 2]).tolist() == [0, 200, 255]


@pytest.mark.parametrize("dtype", ["i8", "u8"])
def test_medians_and_nearest_elements_keep_all_64_bits(device, dtype):
    x = np.iinfo(dtype).max - X[0].astype(dtype)
    expected = np.iinfo(dtype).max - scipy_ndimage.median_filter(X[0], 3).astype(dtype)
    assert np.array_equal(ndimage.median_filter(x, 3), expected)
    assert np.array_equal(ndimage.rotate(x, 90, order=0), np.rot90(x))


@pytest.mark.parametrize("size", [3, 13, 25, 35])
def test_a_nan_ranks_last_in_a_median(device, size):
    x = np.tile(X[0].astype("f4") - 500, (9, 9))
    x[x > 0] = -np.nan
    x[x < -450] = -np.inf
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(x, size // 2, "symmetric"), (size, size)
    )
    expected = np.sort(windows[::7, ::5].reshape(*x[::7, ::5].shape, -1))[..., size**2 // 2]
    np.testing.assert_array_equal(ndimage.median_filter(x, size)[::7, ::5], expected)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_long_box_forgets_what_has_left_it(device, axis, dtype):
    x = np.random.default_rng(4).uniform(1, 2, (700, 37)).astype(dtype)
    x[100, ::3], x[333, 1::3], x[334, 2::3] = np.nan, np.inf, 1e30
    for size in (12, 13, 24, 25, 101, 234, 699, 700, 701, 1500):
        padded = np.pad(x.astype("f8"), [(size // 2, (size - 1) // 2), (0, 0)], "wrap")
        expected = np.lib.stride_tricks.sliding_window_view(padded, size, 0).mean(-1)
        turned = np.ascontiguousarray(x.swapaxes(0, axis))
        result = ndimage.uniform_filter1d(turned, size, axis, mode="wrap").swapaxes(0, axis)
        np.testing.assert_allclose(result, expected, 50 * np.finfo(dtype).eps, err_msg=f"{size}")


@pytest.mark.parametrize("dtype", ["u1", "i4", "f4", "i8", "u8", "f8"])
def test_running_medians(device, dtype):
    draw = np.random.default_rng(3)
    if dtype[0] == "f":
        extremes = [-np.inf, np.inf, np.nan]
    else:
        extremes = [np.iinfo(dtype).min, np.iinfo(dtype).max]
    for rows, n, size in [(1, 40_000, 46), (3, 900, 47), (2, 700, 48), (1, 3000, 1001), (4, 9, 85)]:
        # Noise, ramps and ties, then a stretch where the median itself is an extreme.
        x = draw.integers(0, 250, (rows, n)).astype(dtype)
        x[:, : n // 4] = abs(np.arange(n // 4) % 400 - 200)
        x[:, n // 4 : n // 2] %= 3
        x[:, -n // 4 :] = draw.choice(np.array(extremes, dtype), -(-n // 4))
        padded = np.pad(x, [(0, 0), (size // 2, (size - 1) // 2)], "symmetric")
        windows = np.lib.stride_tricks.sliding_window_view(padded, size, 1)
        expected = np.sort(windows)[..., size // 2]
        np.testing.assert_array_equal(ndimage.median_filter(x, (1, size)), expected, f"{size}")


@pytest.mark.parametrize("spoiler", [np.nan, np.inf])
def test_only_an_fft_that_was_asked_for_spreads_a_nan(device, spoiler):
    x = np.tile(X[:2].astype("f4"), (1, 5, 5))
    weights = np.random.default_rng(2).random((1, 45, 45)) / 1000
    x[1, 99, 99] = spoiler
    result = ndimage.convolve(x, weights)
    assert np.count_nonzero(~np.isfinite(result)) == weights.size
    assert_close(result, scipy_ndimage.convolve(x, weights, float), "f4", spoiler)
    assert not np.isfinite(ndimage.convolve(x, weights, method="fft")[1, 99]).any()


def test_a_weight_of_zero_hides_a_nan(device):
    x = np.ones((600, 600), "f4")
    x[9, 9] = np.nan
    assert np.isnan(ndimage.convolve(x, [[0, 1, 0], [1, 0, 1], [0, 1, 0]])).sum() == 4
    assert np.isnan(ndimage.zoom(x[:20, :20], 39 / 20, order=1)).sum() == 9
    moved = ndimage.shift(x[20:], (0.5, 2), order=1, mode="grid-constant", cval=np.nan)
    assert np.isnan(moved[0]).all() and np.isnan(moved[:, :2]).all() and (moved[1:, 2:] == 1).all()


def test_zoom_keeps_the_last_element_whatever_the_rounding(device):
    for n in range(2, 40):
        assert ndimage.zoom(np.arange(n + 1.0), 7.3, order=1)[-1] == pytest.approx(n)


@pytest.mark.parametrize("mode", ["constant", "nearest", "reflect", "grid-wrap"])
@pytest.mark.parametrize("order", [0, 1, 3])
def test_indices_of_any_size_stay_inside_the_array(device, mode, order):
    for matrix, offset in ([1e300, 1e308], -1e308), ([-1e17, 3e9], 0.5), ([1, 1], 2.0**52):
        result = ndimage.affine_transform(
            np.full((9, 9), 5.0), matrix, offset, None, None, order, mode, 5
        )
        assert result == pytest.approx(5)


def test_empty_arrays_and_those_with_no_axes(device):
    assert ndimage.gaussian_filter(np.zeros((0, 3)), 1).shape == (0, 3)
    assert ndimage.gaussian_filter(np.array(7.0), 1) == ndimage.median_filter(np.array(7.0), 3) == 7
    assert ndimage.affine_transform(np.zeros(0), [1], output_shape=(2,), cval=3).tolist() == [3, 3]


def test_a_slice_of_a_store_reads_only_its_own_box(device):
    store = Sliced(np.tile(X, (8, 4, 4)))
    options = {"offset": (100.5, 20, 30), "output_shape": (1, 40, 40), "order": 1}
    expected = scipy_ndimage.affine_transform(store.values, np.eye(3), output=float, **options)
    assert_close(ndimage.affine_transform(store, np.eye(3), **options), expected, "u2", "")
    assert store.elements_read == 2 * 40 * 40


REFUSALS = [
    (ValueError, "sigma must be finite", lambda out: ndimage.gaussian_filter(X, -1, output=out)),
    (
        ValueError,
        "sigma must be finite",
        lambda out: ndimage.gaussian_filter(X, [1, np.nan, 1], output=out),
    ),
    (ValueError, r"limit is 2\^24", lambda out: ndimage.gaussian_filter(X, 1e30, output=out)),
    (ValueError, r"limit of 2\^24", lambda out: ndimage.median_filter(X, 10**9, output=out)),
    (ValueError, r"2\^24", lambda out: ndimage.uniform_filter(X, (1, 1, 10**9), out)),
    (RuntimeError, "2 entries", lambda out: ndimage.gaussian_filter(X, (1, 2), output=out)),
    (RuntimeError, "mode must be", lambda out: ndimage.gaussian_filter(X, 1, 0, out, "edge")),
    (ValueError, "origin is 2", lambda out: ndimage.convolve(X, np.ones((3, 3, 3)), out, origin=2)),
    (
        ValueError,
        "not separable",
        lambda out: ndimage.convolve(X, np.eye(3)[None], out, method="separable"),
    ),
    (ValueError, "not finite", lambda out: ndimage.affine_transform(X, [1, np.inf, 1], output=out)),
    (ValueError, "not finite", lambda out: ndimage.shift(X, np.nan, out)),
    (ValueError, "angle must be finite", lambda out: ndimage.rotate(X, np.nan, output=out)),
    (ValueError, "zoom must be finite", lambda out: ndimage.zoom(X, -1, out)),
    (RuntimeError, "output has the shape", lambda out: ndimage.zoom(X, 2, out)),
    (ValueError, "sums to zero", lambda out: ferry.deconvolve(X, [[[0.1, 0.2, -0.3]]], out=out)),
    (ValueError, "PSF is not finite", lambda out: ferry.deconvolve(X, [[[np.nan]]], out=out)),
    (ValueError, "must have the rank", lambda out: ferry.deconvolve(X, [1, 1], out=out)),
    (ValueError, "iterations must be", lambda out: ferry.deconvolve(X, [[[1]]], 0, out)),
    (NotImplementedError, "not 2", lambda out: ndimage.shift(X, 1, out, 2)),
    (NotImplementedError, "grid-wrap", lambda out: ndimage.shift(X, 1, out, mode="wrap")),
    (NotImplementedError, "has no sobel", lambda out: ndimage.sobel(X, output=out)),
]


@pytest.mark.parametrize(("error", "words", "call"), REFUSALS)
def test_a_refusal_names_its_cause_and_writes_nothing(error, words, call):
    out = np.full(X.shape, 7, "f4")
    with pytest.raises(error, match=words):
        call(out)
    assert (out == 7).all()


def test_more_elements_than_32_bits_can_count(device):
    if device == "cpu":
        pytest.skip("only a GPU's kernels have 32-bit offsets")
    x = ferry.compute("index(0) * index(1) % 251", out=ferry.empty((70_001, 65_003), "u1"))
    corner = x[-99:, -99:].numpy()
    for name, argument in ("gaussian_filter", 1.5), ("median_filter", 3), ("shift", 0.25):
        expected = getattr(scipy_ndimage, name)(corner, argument, output=float)
        result = getattr(ndimage, name)(x, argument)
        assert_close(result[-60:, -60:], expected[-60:, -60:], "u1", name, 1000)


@pytest.mark.parametrize("dtype", ["u2", "f8"])
def test_kernels_too_long_for_a_gpus_registers(device, dtype):
    x = np.tile(X[0], (9, 5)).astype(dtype)
    for sigma in (12, 40, 150):
        expected = scipy_ndimage.gaussian_filter(x, sigma, output=float)
        assert_close(ndimage.gaussian_filter(x, sigma), expected, dtype, sigma)


def test_a_mask_stays_exact_under_a_large_kernel(device):
    mask, disk = np.zeros((300, 300), bool), np.hypot(*np.ogrid[-25:26, -25:26]) <= 25
    mask[100, 100] = True
    assert ndimage.convolve(mask, disk).sum() == disk.sum()
    assert ndimage.convolve(mask, disk, "u1").sum() == disk.sum()
