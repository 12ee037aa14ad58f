"""ferry.deconvolve against Richardson-Lucy written out in SciPy."""

import math

import numpy as np
import pytest
from scipy import signal

import ferry
from support.images import Draw, Sliced, draws, to_numpy, under_the_least_limit

MODES = ["constant", "edge", "reflect", "symmetric", "wrap"]


def richardson_lucy(x, psf, iterations, mode):
    psf, image = psf / psf.sum(), x.astype(float)
    widths = [(n - 1 - n // 2, n // 2) for n in psf.shape]
    estimate = image.copy()
    for _ in range(iterations):
        blurred = signal.convolve(np.pad(estimate, widths, mode), psf, "valid")
        ratio = np.divide(image, blurred, np.zeros_like(image), where=blurred > 1e-9)
        estimate *= signal.correlate(np.pad(ratio, np.fliplr(widths), mode), psf, "valid")
    return estimate


def gaussian(shape, sigma, slant=0.0):
    at = np.indices(shape) - np.reshape([n // 2 for n in shape], (-1, *[1] * len(shape)))
    return np.exp(-((at**2).sum(0) + slant * at[0] * at[-1]) / (2 * sigma**2))


def beads(draw, shape, psf):
    """Points and a bright block, blurred, with a camera's noise on a dark background."""
    scene = np.where(draw.numpy.random(shape) < 0.002, 9000 * psf.sum() / psf.max(), 0)
    scene[tuple(slice(n // 5, n // 2) for n in shape)] += 3000
    return draw.numpy.poisson(np.abs(signal.fftconvolve(scene, psf / psf.sum(), "same")))


def assert_near(result, expected, share_of_peak, case=""):
    error = share_of_peak * expected.max()
    np.testing.assert_allclose(to_numpy(result), expected, 0, error, err_msg=str(case))


def test_seeded_images_and_psfs(device):
    for draw in draws(device, 30, 12):
        shape = draw.shape(30_000, (1, 2, 2, 3, 3))
        lengths = [draw.choice([1, 2, 3, 4, 7, [0, 900, 40, 14][len(shape)]]) for _ in shape]
        if draw.one_in(2):
            lengths = [[0, 1500, 45, 15][len(shape)] + draw.randrange(2) for _ in shape]
        psf = draw.numpy.random(lengths) + 0.1
        if draw.one_in(4):
            psf = math.prod(np.ix_(*(draw.numpy.random(n) + 0.1 for n in lengths)))
        x = (draw.values(shape, "u1") + 1).astype(draw.choice(["u2", "f4", "f8"]))
        iterations, mode = draw.choice([1, 3, 10]), draw.choice(MODES)
        result = ferry.deconvolve(draw.placed(x), draw.placed(psf), iterations, mode=mode)
        assert result.dtype == ("f8" if x.dtype == "f8" else "f4")
        case = draw.number, shape, lengths, mode
        assert_near(
            result,
            richardson_lucy(x, psf, iterations, mode),
            1e-10 if x.dtype == "f8" else 5e-5,
            case,
        )


@pytest.mark.parametrize("size", [5, 41])
def test_zeros_stay_zeros_and_light_is_kept(device, size):
    draw = Draw(0, device)
    psf = gaussian((size, size), size / 8, 0.7)
    x = beads(draw, (300, 310), psf).astype("u2")
    x[:, 200:] = 0
    result = ferry.deconvolve(x, psf, 20, mode="wrap")
    assert result.min() == 0 and not result[x == 0].any() and result.max() > 1.2 * x.max()
    assert result.sum(dtype=float) == pytest.approx(x.sum(), 1e-5)
    assert_near(result, richardson_lucy(x, psf, 20, "wrap"), 1e-4)
    assert not ferry.deconvolve(0 * x, psf).any()


def test_negative_values_count_as_zero(device):
    draw = Draw(0, device)
    x, psf = draw.values((50, 60), "f4"), gaussian((5, 5), 1)
    assert np.array_equal(ferry.deconvolve(x, psf), ferry.deconvolve(np.maximum(x, 0), psf))


PSFS = {
    "gaussian": gaussian((25, 9), 3, 0.8),
    "box": np.ones((9, 3)),
    "two peaks": np.eye(11)[[0, 10]].T,
    "off centre": np.pad(gaussian((7, 5), 1.5), ((12, 0), (0, 0))),
    "by fft": gaussian((41, 41), 4, 0.8),
}


@pytest.mark.parametrize("iterations", [10, 40])
@pytest.mark.parametrize("mode", ["constant", "symmetric", "wrap"])
@pytest.mark.parametrize("name", PSFS)
def test_blocks_leave_no_seams(device, name, mode, iterations):
    draw = Draw(0, device)
    x = beads(draw, (3000, 48), PSFS[name]).astype("u2")
    out = Sliced(np.zeros(x.shape, "f4"))
    limit = 3_000_000 if name == "by fft" else 1_000_000
    under_the_least_limit(
        lambda: ferry.deconvolve(x, PSFS[name], iterations, out, mode=mode), limit
    )
    assert out.writes > 1
    assert_near(out, ferry.deconvolve(x, PSFS[name], iterations, mode=mode), 1e-3)


def test_progress_comes_between_iterations_and_can_cancel(device):
    x, out, reports = np.ones((40, 40), "f4"), np.zeros((40, 40), "f4"), []
    with ferry.progress(reports.append):
        ferry.deconvolve(x, np.ones((3, 3)), 7)
    assert reports == sorted(reports) and len(set(reports)) > 7 and reports[-1] == 1

    def interrupt(done):
        if done > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), ferry.progress(interrupt):
        ferry.deconvolve(x, np.ones((3, 3)), 10**9, out)
    assert not out.any()


def test_a_volume_that_fits_is_not_cut(device):
    if device == "cpu":
        pytest.skip("only a GPU would cut it, to overlap the transfers")
    x, reports = np.ones((256, 512, 512), "u2"), []
    with ferry.progress(reports.append):
        result = ferry.deconvolve(x, gaussian((33, 33, 33), 4))
    assert 0.05 in reports  # only a sole block reports its iterations
    assert result[::9, ::9] == pytest.approx(1, 1e-4)
