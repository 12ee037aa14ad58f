"""What was written against a release, or by it, works today. See README.md."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal

from support.binding import BUILD
from support.programs import mpirun, octave

CALLERS = Path(__file__).parent
RELEASE = CALLERS / "0b6a904"


def stored(dtype):
    values = np.arange(24).reshape(2, 3, 4) * 5 % 7
    return (values + 1j * values[::-1] if np.dtype(dtype).kind == "c" else values).astype(dtype)


def test_every_export_is_called():
    headers = "".join(path.read_text() for path in RELEASE.rglob("*.h"))
    exports = set(re.findall(r"^FERRY_API[^;(]*?(ferry_\w+)\(", headers, re.M))
    programs = [
        BUILD / "bin" / f"released_{name}" for name in ("exports", "kernels", "mpi_exports")
    ]
    if not programs[-1].exists():
        exports = {name for name in exports if "_mpi_" not in name}
        programs.pop()
    symbols = subprocess.check_output(["nm", "-Du", *programs], text=True)
    assert set(re.findall(r"ferry_\w+", symbols)) == exports


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("exports", ""),
        ("kernels", ""),
        ("padded_fft_stream", "frame 5 has mean 5.000\n"),
        ("runtime_shape", "1 2 3 4 5\n"),
        ("velocity_lookup", "ray 4 takes 1.04546 s\n"),
    ],
)
def test_programs(run, device, name, ending):
    if device == "cuda" and (BUILD / "bin" / f"released_{name}_cuda").exists():
        name += "_cuda"
    result = run(f"released_{name}", device=device)
    assert (result.returncode, result.stderr) == (0, "") and result.stdout.endswith(ending)


def test_mpi_programs(device, tmp_path):
    if not (BUILD / "bin" / "released_mpi_exports").exists():
        pytest.skip("no MPI")
    mpirun(2, BUILD / "bin" / "released_mpi_exports", folder=tmp_path)
    if device == "cpu":
        printed = mpirun(2, BUILD / "bin" / "released_acoustic_wave", "wave.pgm", folder=tmp_path)
        assert float(printed.split("energy")[1]) == pytest.approx(8225.38, 1e-4)


def test_python_calls(device):
    subprocess.run([sys.executable, CALLERS / "calls.py"], check=True)


def test_octave_calls(device, tmp_path):
    octave(
        "source(getenv('CALLS'))",
        tmp_path,
        device,
        BUILD / "matlab",
        CALLS=str(CALLERS / "calls.m"),
    )


def test_mex_files(device, tmp_path):
    """Built with the release's headers, they take and make today's ferry.Array."""
    shutil.copytree(RELEASE / "examples" / "matlab", tmp_path, dirs_exist_ok=True)
    shutil.copytree(RELEASE / "include", tmp_path / "include")
    code = "ferry.mex('fill_volume.c'); ferry.mex('beamform.cu'); test_examples"
    flags = {"CC": "cc -Iinclude", "CXX": "c++ -Iinclude", "NVCC_PREPEND_FLAGS": "-Iinclude"}
    octave(code, tmp_path, device, **flags)
    assert b"ferry_begin_launch_" in (tmp_path / "beamform.mex").read_bytes()


def test_command_lines(works, device, tmp_path):
    x = stored("f4")
    (tmp_path / "in.bin").write_bytes(b"head" + x.astype(">u2").tobytes("F"))
    raw = "--raw-shape 2x3x-1 --raw-dtype >u2 --raw-order F --raw-offset 4"
    for line in [
        f"convert in.bin a.npy {raw} --dtype single --order C --quiet",
        "convert a.npy b --format mat --var v --slice :,::-1 --permute 2,0,1 --pad 5,2,3 "
        "--pad-mode edge",
        f"fft a.npy c.npy --real --axes 1,2 --size 4,6 --frames-axis 0 --device {device}",
        "fft c.npy d.npy --real --inverse --axes 1,2 --dtype f8",
        "show a.npy e.png --slice 0 --permute 1,0 --db",
    ]:
        assert works(*line.split(), device=device) == ""
    turned = np.pad(x[:, ::-1].transpose(2, 0, 1), ((0, 1), (0, 0), (0, 0)), "edge")
    assert_array_equal(scipy.io.loadmat(tmp_path / "b", appendmat=False)["v"], turned, strict=True)
    assert_allclose(np.load(tmp_path / "c.npy"), np.fft.rfftn(x, (4, 6), (1, 2)), atol=1e-4)
    assert_allclose(np.load(tmp_path / "d.npy")[:, :3, :4], x, atol=1e-4)
    assert (tmp_path / "e.png").read_bytes().startswith(b"\x89PNG")
    assert "float32" in works("info", "a.npy") and "CPU" in works("info")
    assert works("--version").startswith("ferry ") and "convert" in works("--help")


@pytest.mark.parametrize("file", sorted((RELEASE / "files").iterdir()), ids=lambda file: file.name)
def test_stored_files_open_whole(works, tmp_path, file):
    dtype, variant = file.stem.split("-")
    raw = ["--raw-shape=2,3,4", f"--raw-dtype={dtype}", f"--raw-order={variant}"]
    works("convert", file, "out.npy", *(raw if file.suffix == ".raw" else []))
    assert_array_equal(np.load(tmp_path / "out.npy"), stored(dtype), strict=True)
