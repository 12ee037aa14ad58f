"""Running programs under Octave and under mpirun."""

import os
import shutil
import subprocess

import pytest

from support.binding import BUILD, HANG_SECONDS, ROOT

OCTAVE_TESTS, OCTAVE_EXAMPLES = ROOT / "tests" / "matlab", ROOT / "examples" / "matlab"
OCTAVE_PATHS = (
    OCTAVE_TESTS,
    OCTAVE_EXAMPLES,
    ROOT / "tests" / "octave",
    ROOT / "examples" / "octave",
)
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
}


def octave(code, folder, device="cpu", package=BUILD / "octave", **environment):
    if not shutil.which("octave-cli"):
        pytest.skip("no Octave")
    paths = [f"--path={path}" for path in (package, *OCTAVE_PATHS) if path]
    seed = "rand('state', 1); randn('state', 1);"
    result = subprocess.run(
        ["octave-cli", "--norc", "--no-history", *paths, "--eval", seed + code],
        cwd=folder,
        env={**os.environ, "FERRY_DEVICE": device, **environment},
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
    )
    assert (result.returncode, result.stderr) == (0, ""), result.stdout + result.stderr
    print(result.stdout)
    return result.stdout


def start_mpi(ranks, *command, folder):
    return subprocess.Popen(
        ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks), *command],
        cwd=folder,
        env={**os.environ, **MPI_SETTINGS},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def mpirun(ranks, *command, folder, succeeds=True):
    job = start_mpi(ranks, *command, folder=folder)
    try:
        printed = job.communicate(timeout=HANG_SECONDS)[0]
    finally:
        job.terminate()
    assert (job.returncode == 0) == succeeds, printed
    return printed
