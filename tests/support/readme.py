"""The README's jobs, each with its input and a check of its result by other libraries."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

from support.installation import output, shell
from support.manual import code_blocks

SCAN = np.random.default_rng(1).integers(0, 4096, (12, 50, 70), np.uint16)


def write_scan(folder):
    pytest.importorskip("tifffile").imwrite(folder / "scan.tif", SCAN)


def check_python_job(python, folder, before="", **environment):
    write_scan(folder)
    output(
        python, "-c", before + code_blocks("README.md", "python")[0], folder=folder, **environment
    )
    with h5py.File(folder / "smooth.h5") as file:
        wanted = ndimage.gaussian_filter(SCAN.astype(float), (1, 2, 2))
        assert_allclose(file["data"], wanted, 1e-5)


def check_shell_job(programs, folder, **environment):
    write_scan(folder)
    shell(f'PATH="{programs}:$PATH"\n' + code_blocks("README.md", "sh")[0], folder, **environment)
    found = pytest.importorskip("zarr").open_array(folder / "turned.zarr")[...]
    assert_allclose(found, ndimage.rotate(SCAN.astype(float), 30, (1, 2)).clip(0), atol=0.51)
