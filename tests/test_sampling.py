"""Real volumes through ferry_sample, against SciPy, and the examples that have kernels."""

import ctypes
import re

import numpy as np
import pytest
from binding import BUILD, HOST, TextureOptions, library, require, texture_of, view_of
from scipy import ndimage

LINEAR, NEAREST, EXACT = range(3)
SCIPY_MODES = ["grid-constant", "nearest", "mirror", "reflect", "grid-wrap"]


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


@pytest.mark.parametrize("mode", range(5))
@pytest.mark.parametrize("filter_", [LINEAR, NEAREST, EXACT])
@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("load", [tooth, marmousi])
def test_real_data_matches_scipy(data, device, load, precision, filter_, mode):
    volume = load(data)
    points = turned_and_zoomed_out(volume.shape).astype(precision)
    got = np.empty(points.shape[1:], precision)
    place = HOST if device == "cpu" else 0x2000
    texture = texture_of(volume, TextureOptions(filter_, mode, 1500, place))
    require(library.ferry_sample(view_of(got), texture, view_of(points), None))
    library.ferry_texture_free(ctypes.byref(texture))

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
