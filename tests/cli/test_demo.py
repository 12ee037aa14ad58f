"""The demo's result and picture, against SciPy's."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

import ferry
from support.files import noise


@pytest.mark.parametrize(
    ("name", "shape", "dtype"),
    [
        ("in put%s.mat", (90, 200, 131), "u2"),
        ("in.tif", (2, 1, 40, 30), "f4"),
        ("in.zarr", (3, 5, 1, 7), "i1"),
        ("turned.h5", (33, 50), "f8"),
    ],
)
def test_demo(run, device, tmp_path, name, shape, dtype):
    scan = noise(shape, dtype)
    ferry.save(tmp_path / name, scan)
    result = run("ferry_demo", name, device=device, environment={"FERRY_MEMORY_MIB": "16"})
    assert result.returncode == 0, result.stderr
    assert "#" * 40 in result.stdout and ("Plain CUDA" in result.stdout) == (device == "cuda")

    smooth = ndimage.gaussian_filter(scan.astype(float), (0, 2, 2, 2)[-scan.ndim :], mode="nearest")
    wanted = ndimage.rotate(smooth, 30, (-1, -2), reshape=False, order=1, mode="grid-constant")
    with h5py.File(tmp_path / "turned.h5") as file:
        found = file["data"][()]
    assert_allclose(found, wanted, atol=1e-5 * abs(wanted).max())
    volumes = [x.reshape(-1, *(1, *shape)[-3:])[0].astype("f4") for x in (scan, found)]
    planes = np.hstack([volume[len(volume) // 2] for volume in volumes])
    assert_allclose(pytest.importorskip("tifffile").imread(tmp_path / "planes.tif"), planes)


@pytest.mark.parametrize("x", [np.ones(9), np.ones((0, 4)), np.ones((3, 3), complex)])
def test_demo_refuses_what_is_no_image(run, tmp_path, x):
    np.save(tmp_path / "in.npy", x)
    result = run("ferry_demo", "in.npy")
    assert result.returncode == 1 and "in.npy is not a real array" in result.stderr
    assert not (tmp_path / "turned.h5").exists()
