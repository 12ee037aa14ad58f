"""Real volumes through ferry_sample, against SciPy, and the examples that have kernels."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import ferry
from support.binding import BUILD
from support.strategies import arrays

LINEAR, NEAREST, EXACT = "linear", "nearest", "linear_exact"
SCIPY_MODES = {
    "constant": "grid-constant",
    "edge": "nearest",
    "reflect": "mirror",
    "symmetric": "reflect",
    "wrap": "grid-wrap",
}


def tooth(data):
    return np.fromfile(data / "ct" / "tooth.raw", ">u2").astype(np.uint16).reshape(161, 94, 103)


def marmousi(data):
    return np.fromfile(data / "seismic" / "marmousi_vp_20m_176x851.bin", "<f4").reshape(851, 176).T


def turned_and_zoomed_out(shape):
    """Coordinates of a grid that sticks out of the array on every side."""
    centre = np.reshape(shape, (-1, 1)) / 2
    grid = np.indices(shape).reshape(len(shape), -1) - centre
    turn = np.linalg.qr(np.random.default_rng(1).normal(size=(len(shape),) * 2))[0]
    return (1.2 * turn @ grid + centre)[:, ::7]


@pytest.mark.parametrize("mode", SCIPY_MODES)
@pytest.mark.parametrize("filter_", [LINEAR, NEAREST, EXACT])
@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("load", [tooth, marmousi])
def test_real_data_matches_scipy(data, device, load, precision, filter_, mode):
    volume = load(data)
    points = turned_and_zoomed_out(volume.shape).astype(precision)
    got = np.empty(points.shape[1:], precision)
    ferry.Texture(volume, filter_, mode, value=1500).sample(points, out=got)

    def at(where, order):
        options = {"order": order, "mode": SCIPY_MODES[mode], "cval": 1500}
        return ndimage.map_coordinates(volume, where, np.float64, **options)

    wanted = at(np.floor(points.astype(float) + 0.5), 0) if filter_ == NEAREST else at(points, 1)
    slack = 16 * np.finfo(precision).eps * float(volume.max()) * (filter_ != NEAREST)
    if precision == np.float64:
        slack *= max(volume.shape)  # SciPy mirrors the coordinate, which rounds it
    if filter_ == LINEAR and device == "cuda":
        offsets = np.ndindex((2,) * volume.ndim)
        corners = [at(np.floor(points) + np.reshape(offset, (-1, 1)), 0) for offset in offsets]
        slack = 1e-6 * volume.max() + volume.ndim * np.ptp(corners, axis=0) / 256
    assert np.all(np.abs(got - wanted) <= slack)


@given(st.data(), st.sampled_from(list(SCIPY_MODES)))
def test_any_array_matches_scipy(device, draw, mode):
    shape = draw.draw(st.lists(st.integers(1, 6), min_size=1, max_size=3))
    x = draw.draw(arrays(shape, ["uint8", "int32", "float32", "float64", "complex128"]))
    points = np.random.default_rng(1).uniform(-9, 14, (len(shape), 4, 5))
    texture = ferry.Texture(np.zeros_like(x), "linear_exact", mode, value=3)
    texture.update(x)
    got = texture.sample(ferry.asarray(points))
    wanted = ndimage.map_coordinates(x + 0j, points, complex, 1, SCIPY_MODES[mode], 3)
    assert got.place == ferry.empty(()).place
    np.testing.assert_allclose(got.numpy(), wanted, atol=1e-6 * max(abs(wanted).max(), 1))


def example_output(run, device, name, *arguments):
    if (BUILD / "bin" / f"{name}_cuda").exists():
        name += "_cuda"
    result = run(name, *arguments, device=device)
    assert result.returncode == 0, result.stderr
    place, _, rest = result.stdout.partition("\n")
    assert place == ("on the CPU" if device == "cpu" else "on the GPU")
    return rest


def test_runtime_shape(run, device):
    printed = example_output(run, device, "runtime_shape", "7", "3", "33")
    i, j, k = np.indices((7, 3, 33))
    assert np.array_equal(np.array(printed.split(), int), (i - j + k).ravel())


def test_velocity_lookup(run, device):
    printed = example_output(run, device, "velocity_lookup")
    ray, depth = np.ogrid[:5, :150]
    velocity = 1500 + 8 * 7.5 + 3 * (10 * ray + depth / 4) + 20 * depth
    wanted = (20 / velocity).sum(axis=1) * np.hypot(1, 0.25)
    assert np.allclose(np.array(re.findall(r"(\S+) s", printed), float), wanted, atol=2e-5)
