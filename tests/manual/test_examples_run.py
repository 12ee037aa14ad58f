"""The code in the README and the manual. Some pages are run with their topic's tests."""

import os
import re
import shutil
import sys

import h5py
import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter

from support import readme
from support.installation import compile_and_run, shell
from support.manual import code_blocks
from support.programs import octave

STRICT_C = ["cc", "-Wall", "-Werror"]


@pytest.fixture
def with_command(prefix):
    return {"PATH": f"{prefix}/bin:{os.environ['PATH']}"}


def run_program(prefix, folder, code, compiler=STRICT_C, package="ferry"):
    (folder / "main.c").write_text(code)
    assert compile_and_run(prefix, compiler, folder / "main.c", folder / "main", package) == ""


def test_the_readmes_python(device, tmp_path):
    readme.check_python_job(sys.executable, tmp_path)


def test_the_readmes_command(device, prefix, tmp_path):
    readme.check_shell_job(prefix / "bin", tmp_path)


def test_the_readmes_octave(device, tmp_path):
    readme.write_scan(tmp_path)
    octave(code_blocks("README.md", "matlab")[0], tmp_path, device)
    wanted = abs(np.fft.fftshift(np.fft.fftn(readme.SCAN)))
    assert_allclose(
        scipy.io.loadmat(tmp_path / "spectrum.mat")["data"], wanted, atol=1e-6 * wanted.max()
    )


@pytest.mark.parametrize("builder", ["cc", "nvcc", "cmake"])
def test_the_readmes_c_by_each_recipe(prefix, tmp_path, builder):
    if not shutil.which(builder):
        pytest.skip(f"no {builder}")
    (tmp_path / ".local").symlink_to(prefix)
    (tmp_path / "main.c").write_text(code_blocks("README.md", "c")[0])
    (tmp_path / "CMakeLists.txt").write_text(code_blocks("docs/install.md", "cmake")[0])
    readme.write_scan(tmp_path)
    _, by_pkg_config, by_cmake = code_blocks("docs/install.md", "sh")
    recipe = by_cmake if builder == "cmake" else by_pkg_config.replace("\ncc ", f"\n{builder} ")
    shell(recipe, tmp_path, HOME=str(tmp_path))
    assert_allclose(np.load(tmp_path / "log.npy"), np.log(readme.SCAN + 1.0), 1e-6)


def test_info_after_installing(with_command, tmp_path):
    printed = shell(code_blocks("docs/install.md", "sh")[0], tmp_path, **with_command)
    assert "Work goes to" in printed and re.search("^Files: npy, .*NIfTI", printed, re.M)


@pytest.mark.parametrize("page", ["moving", "ffts", "streams", "python", "from-scipy"])
def test_python(device, page):
    """The examples assert their results. Those with a peer run where it has a GPU."""
    names = {}
    for code in code_blocks(f"docs/{page}.md", "python"):
        if peer := re.search("^import (torch|cupy)$", code, re.M):
            if device == "cpu":
                continue
            pytest.importorskip(peer[1])
        assert "assert " in code
        exec(code, names)
    assert "ferry" in names


@pytest.mark.parametrize(
    "page",
    ["moving", "ffts", "streams", "kernels", "from-cuda", "formulas", "filters", "large-volumes"],
)
def test_c(device, prefix, tmp_path, page):
    for program in code_blocks(f"docs/{page}.md", "c"):
        run_program(prefix, tmp_path, program)


def test_streams_in_c(device, prefix, tmp_path):
    if not shutil.which("nvcc"):
        pytest.skip("no nvcc")
    run_program(prefix, tmp_path, code_blocks("docs/streams.md", "cuda")[0], ["nvcc", "-x", "cu"])


def test_files_in_c(prefix, tmp_path):
    run_program(prefix, tmp_path, code_blocks("docs/files.md", "c")[0], package="ferry-io")
    expected = gaussian_filter(np.full((40, 60, 80), 7.0), (1, 2, 2), mode="constant")
    assert_allclose(pytest.importorskip("tifffile").imread(tmp_path / "smooth.tif"), expected, 1e-6)


def test_mpi(prefix, tmp_path):
    if not any(prefix.rglob("libferry_mpi.so")):
        pytest.skip("no MPI")
    command = ["mpicc", "-Wl,--no-as-needed", "-lferry_mpi"]
    run_program(prefix, tmp_path, code_blocks("docs/mpi.md", "c")[0], command)


def test_commands(with_command, tmp_path):
    shell(code_blocks("docs/command.md", "sh")[0], tmp_path, **with_command)
    assert (tmp_path / "spectrum.png").exists()


def test_sinograms(with_command, tmp_path, data):
    shutil.copy(data / "formats" / "hdf5" / "tooth.h5", tmp_path)
    shell(code_blocks("docs/command.md", "sh")[1], tmp_path, **with_command)
    with h5py.File(tmp_path / "tooth.h5") as file:
        raw, flat, dark = (file[f"exchange/data{end}"][()] for end in ("", "_white", "_dark"))
    wanted = -np.log((raw - dark.mean(0)) / (flat.mean(0) - dark.mean(0))).transpose(1, 0, 2)
    found = pytest.importorskip("tifffile").imread(tmp_path / "sinograms.tif")
    assert_allclose(found, wanted, atol=1e-5, strict=True)
