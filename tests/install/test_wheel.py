"""The wheels of `make wheel`, outside the checkout. `make test-wheel` names their folder."""

import email
import importlib.util
import itertools
import os
import re
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from support import readme
from support.binding import BUILD
from support.installation import output

WHEELS = Path(os.environ.get("FERRY_WHEELS", ""))
pytestmark = pytest.mark.skipif("FERRY_WHEELS" not in os.environ, reason="FERRY_WHEELS is not set")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The wheel alone, for the Python that runs the tests. This needs no index."""
    folder = tmp_path_factory.mktemp("site")
    options = ["--no-index", "--no-deps", "--find-links", WHEELS, "--target", folder]
    output(sys.executable, "-m", "pip", "install", "-q", *options, "ndferry")
    return folder


@pytest.mark.parametrize("version", ["3.10", "3.11", "3.12"])
def test_a_new_environment_runs_the_readmes_jobs(tmp_path, version):
    programs, alone = tmp_path / "venv" / "bin", {"PYTHONPATH": "", "FERRY_DEVICE": ""}
    python = BUILD / "wheel" / f"python{version}" / "bin" / "python"
    output(python, "-m", "venv", programs.parent, **alone)
    extra = "[cuda]" if version == "3.12" else ""
    output(programs / "pip", "install", "-q", "--find-links", WHEELS, f"ndferry{extra}", **alone)
    readme.check_python_job(programs / "python", tmp_path, **alone)
    readme.check_shell_job(programs, tmp_path, **alone)
    printed = output(programs / "ferry", "info", **alone)
    assert "without CUDA" not in printed and "Reading" not in printed
    if extra:
        assert len(re.findall(rf"^(NVRTC|cuFFT): {programs.parent}/", printed, re.M)) == 2


def test_the_command(device, site, tmp_path):
    readme.check_shell_job(site / "bin", tmp_path, PYTHONPATH=f"{site}:{os.environ['PYTHONPATH']}")


def test_the_command_ends_quietly_at_a_closed_pipe(site, tmp_path):
    np.save(tmp_path / "in.npy", np.zeros(1 << 20))
    command = [site / "bin" / "ferry", "convert", tmp_path / "in.npy", "-"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env={**os.environ, "PYTHONPATH": str(site)}, **pipes) as ferry:
        ferry.stdout.close()
        assert (ferry.stderr.read(), ferry.wait()) == (b"", -signal.SIGPIPE)


USES = {
    "ferry": "assert ferry.__file__.startswith(os.environ['PYTHONPATH']);"
    "assert ferry.fft.fft(np.ones((64, 512), 'c8')).numpy()[0, 0] == 512;"
    "assert float(ferry.compute('sum(x < 4096)', x=ferry.open('scan.tif'), place='auto')) == 42000",
    "h5py": "h5py.File('own.h5', 'w').create_dataset('x', data=[1], compression=1).file.close()",
    "tifffile": "assert tifffile.imread('scan.tif').shape == (12, 50, 70)",
    "torch": "assert torch.fft.fft(torch.ones(9, device='cuda'))[0].real == 9",
    "cupy": "assert (cupy.fft.fft(cupy.ones(9)) + 1)[0] == 10",
}


@pytest.mark.parametrize("order", range(6))
def test_it_lives_beside_its_neighbours(device, site, tmp_path, order):
    """Each is imported and used in turn, and once more after the others."""
    peers = [
        name for name in ("torch", "cupy") if device == "cuda" and importlib.util.find_spec(name)
    ]
    groups = [["ferry"], ["h5py", *peers[:1]], ["tifffile", *peers[1:]]]
    names = sum(list(itertools.permutations(groups))[order], [])
    lines = ["import os, numpy as np", *(f"import {name}; {USES[name]}" for name in names * 2), ""]
    readme.check_python_job(sys.executable, tmp_path, "\n".join(lines), PYTHONPATH=str(site))


def binaries(site):
    return [
        path for path in site.rglob("*") if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"
    ]


def test_it_needs_nothing_of_the_machine_that_built_it(site):
    own = {path.name for path in binaries(site)}
    system = r"ld-linux.*|lib(c|m|mvec|dl|rt|pthread|z|gcc_s|stdc\+\+)\.so\.\d"
    for path in binaries(site):
        dynamic = output("readelf", "-d", path)
        needed = set(re.findall(r"NEEDED.*\[(.*)\]", dynamic)) - own
        assert all(re.fullmatch(system, name) for name in needed), (path, needed)
        for folders in re.findall(r"R(?:UN)?PATH.*\[(.*)\]", dynamic):
            assert all(folder.startswith("$ORIGIN") for folder in folders.split(":")), path


def test_it_runs_on_the_oldest_glibc(site, tmp_path):
    old = next(BUILD.glob("wheel/tools/*/sysroot/lib64"))
    # This machine's zlib and libstdc++ need a newer glibc, so those are the tools' too.
    folders = f"{old}:{BUILD / 'wheel' / 'tools' / 'lib'}"
    loader = [old / "ld-2.28.so", "--library-path", folders, site / "ferry" / "bin" / "ferry"]
    readme.write_scan(tmp_path)
    output(*loader, "compute", "out.h5", "exp(x / 4096)", "x=scan.tif", folder=tmp_path)
    output(*loader, "convert", "out.h5", "out.npy", folder=tmp_path)
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), np.exp(readme.SCAN / 4096), 1e-6)


def test_each_wheel_has_its_tags_and_licences():
    tags = sorted(path.name.split("-", 2)[2] for path in WHEELS.glob("*.whl"))
    pythons = ["cp310-cp310", "cp311-cp311", "cp312-abi3"]
    assert tags == [f"{python}-manylinux_2_28_x86_64.whl" for python in pythons]
    for path in WHEELS.glob("*.whl"):
        with zipfile.ZipFile(path) as wheel:
            info = "-".join(path.name.split("-")[:2]) + ".dist-info"
            metadata = email.message_from_bytes(wheel.read(f"{info}/METADATA"))
            files = metadata.get_all("License-File")
            assert all(wheel.read(f"{info}/licenses/{file}") for file in files)
        assert "GPL-2.0-or-later" in metadata["License-Expression"]
        for name in ("fftw", "hdf5", "libtiff", "segyio", "cuda-cudart", "nanobind", "LICENSE"):
            assert any(file.startswith(name) for file in files), name
