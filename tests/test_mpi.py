"""The MPI library, its example, and the command under mpirun."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from binding import BUILD

BIN = BUILD / "bin"
SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
}
pytestmark = pytest.mark.skipif(
    not (shutil.which("mpirun") and (BIN / "ferry-mpi").exists()), reason="no MPI"
)


def start(ranks, *command, folder):
    return subprocess.Popen(
        ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks), *command],
        cwd=folder,
        env={**os.environ, **SETTINGS},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def mpirun(ranks, *command, folder, succeeds=True):
    job = start(ranks, *command, folder=folder)
    try:
        printed = job.communicate(timeout=120)[0]
    finally:
        job.terminate()
    assert (job.returncode == 0) == succeeds, printed
    return printed


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_library(device, ranks, tmp_path):
    printed = mpirun(ranks, BIN / "ferry_mpi_tests", folder=tmp_path)
    assert f"passed on the {'CPU' if device == 'cpu' else 'GPU'}" in printed


def simulate(velocity):
    """The example's scheme, in double precision."""
    before, now = np.zeros((2, 855, 180))
    for step in range(700):
        rings = [
            sum(np.roll(now, s, a) for s in (d, -d) for a in (0, 1))[2:-2, 2:-2] for d in (1, 2)
        ]
        inner = now[2:-2, 2:-2]
        curve = (16 * rings[0] - rings[1] - 60 * inner) / 12
        before[2:-2, 2:-2] = 2 * inner - before[2:-2, 2:-2] + (velocity * 1e-4) ** 2 * curve
        phase = (np.pi * 7 * (step * 0.002 - 0.17)) ** 2
        before[427, 10] += (1 - 2 * phase) * np.exp(-phase)
        before, now = now, before
    return (now**2).sum()


@pytest.mark.parametrize("model", ["layers", "marmousi"])
def test_the_wave_is_the_same_on_any_ranks(device, model, tmp_path, request):
    velocity, files = 1500 + 600 * (np.arange(176) // 30), []
    if model == "marmousi":
        files = [request.getfixturevalue("data") / "seismic" / "marmousi_vp_20m_176x851.bin"]
        velocity = np.fromfile(files[0], "<f4").reshape(851, 176)
    program = BIN / ("acoustic_wave" if device == "cpu" else "acoustic_wave_cuda")
    results = set()
    for ranks in (1, 2, 4):
        printed = mpirun(ranks, program, "wave.pgm", *files, folder=tmp_path)
        results.add((float(printed.split("energy")[1]), (tmp_path / "wave.pgm").read_bytes()))
    [(energy, picture)] = results
    assert picture.startswith(b"P5 851 176") and energy == pytest.approx(simulate(velocity), 1e-3)


@pytest.mark.parametrize(
    ("ranks", "axis", "name"), [(2, 0, "out.npy"), (3, 2, "out.raw"), (4, 0, "out.mat")]
)
def test_ranks_write_what_one_process_does(device, run, tmp_path, ranks, axis, name):
    np.save(tmp_path / "in.npy", np.random.default_rng(1).normal(size=(150, 30, 70)))
    options = ["--real", f"--frames-axis={axis}"]
    assert run("ferry", "fft", "in.npy", f"one-{name}", *options, device=device).returncode == 0
    printed = mpirun(ranks, BIN / "ferry", "fft", "in.npy", name, *options, folder=tmp_path)
    assert printed.count("complex128") == 1
    assert (tmp_path / name).read_bytes() == (tmp_path / f"one-{name}").read_bytes()


def test_a_mistake_is_reported_once(tmp_path):
    command = BIN / "ferry", "fft", "none.npy", "out.npy", "--frames-axis=0"
    assert mpirun(3, *command, folder=tmp_path, succeeds=False).count("cannot open none.npy") == 1


@pytest.mark.parametrize("victim", [0, 2])
def test_a_dead_rank_leaves_the_old_output(tmp_path, victim):
    with open(tmp_path / "in.raw", "wb") as file:
        file.truncate(2**32)
    (tmp_path / "out.npy").write_text("earlier work")
    options = ["--raw-shape=-1,1024,1024", "--raw-dtype=f4", "--frames-axis=0", "--device=cpu"]
    job = start(3, BIN / "ferry", "fft", "in.raw", "out.npy", *options, folder=tmp_path)
    while not any(draft.stat().st_size for draft in tmp_path.glob(".ferry-*")):
        assert job.poll() is None
        time.sleep(0.01)
    for child in Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split():
        if f"OMPI_COMM_WORLD_RANK={victim}\0" in Path(f"/proc/{child}/environ").read_text():
            os.kill(int(child), signal.SIGKILL)
    job.communicate(timeout=60)
    assert job.returncode != 0 and (tmp_path / "out.npy").read_text() == "earlier work"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["in.raw", "out.npy"]


def test_only_the_twin_needs_mpi():
    for file in (BIN / "ferry", BUILD / "lib" / "libferry.so"):
        assert "libmpi" not in subprocess.check_output(["ldd", file], text=True)
