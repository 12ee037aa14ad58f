"""The filters' examples, on a real CT volume and on what a microscope would make of it."""

import math
import subprocess
import sys

import numpy as np
import pytest
from scipy import ndimage, signal

from support.binding import HANG_SECONDS, ROOT
from support.manual import code_blocks


@pytest.fixture
def tooth(data):
    return np.load(data / "ct" / "tooth.npy")


@pytest.fixture
def example(device, tmp_path):
    def example(name, *arrays):
        paths = [tmp_path / f"{name}-{number}.npy" for number in range(len(arrays) + 1)]
        for path, array in zip(paths, arrays, strict=False):
            np.save(path, array)
        command = [sys.executable, ROOT / "examples" / f"{name}.py", *paths]
        subprocess.run(command, check=True, timeout=HANG_SECONDS)
        return np.load(paths[-1])

    return example


def test_smooth_and_rotate(example, tooth):
    smooth = ndimage.gaussian_filter(tooth, 1.5, output=float)
    expected = ndimage.rotate(smooth, 30, (0, 2), mode="nearest")
    assert np.abs(example("smooth_and_rotate", tooth) - expected).max() < 1.5


def test_deskew(example, tooth):
    skew, (planes, rows, columns) = 0.3 * math.cos(math.radians(31.8)) / 0.104, (41, 94, 230)
    specimen = np.zeros((planes, rows, columns + math.ceil(skew * (planes - 1))))
    specimen[:, :, 110:213] = ndimage.gaussian_filter(tooth, 2, output=float)[::4] - tooth.min()
    specimen = ndimage.gaussian_filter1d(specimen, 2)
    stack = np.stack(
        [ndimage.shift(specimen[z], (0, -skew * z))[:, :columns] for z in range(planes)]
    )
    result = example("deskew", stack.clip(0).round().astype("u2"))
    assert result.dtype == "u2" and np.abs(result - specimen).max() < 0.02 * specimen.max()


def test_deconvolve(example, tooth):
    specimen = ndimage.gaussian_filter(tooth, 1, output=float)
    z, y, x = np.ogrid[-12:13, -6:7, -6:7]
    psf = np.exp(-((z / 5) ** 2 + ((x - z / 6) / 2.5) ** 2 + (y / 2.5) ** 2))
    padded = np.pad(specimen, [(n // 2, n // 2) for n in psf.shape], "symmetric")
    blurred = signal.fftconvolve(padded, psf / psf.sum(), "valid").round().astype("u2")
    result = example("deconvolve", blurred, psf)
    assert np.linalg.norm(result - specimen) < 0.5 * np.linalg.norm(blurred - specimen)


def test_the_manuals_example(device, capsys):
    exec(code_blocks("docs/filters.md", "python")[0], {})
    assert capsys.readouterr().out == "(60, 119, 127) 7776000 float32\n"
