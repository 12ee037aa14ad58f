"""The MPI library, its example, and the command under mpirun."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import scipy.io

import ferry
from support.binding import BUILD, HANG_SECONDS, MOCK_SYSTEM
from support.mat_files import save_version_7_3
from support.programs import mpirun, start_mpi

BIN = BUILD / "bin"
pytestmark = pytest.mark.skipif(
    not (shutil.which("mpirun") and (BIN / "ferry-mpi").exists()), reason="no MPI"
)


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
@pytest.mark.parametrize("program", ["ferry_mpi_tests", "ferry_mpi_block_tests"])
def test_library(device, program, ranks, tmp_path):
    printed = mpirun(ranks, BIN / program, folder=tmp_path)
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


@pytest.mark.parametrize(
    "job",
    [
        "convert in.npy OUT.tif --permute 1,0,2",
        "filter in.npy OUT.zarr --gaussian 1 --chunks 16",
        "resample in.npy OUT.h5 --zoom 1.5 --order 1 --chunks 16",
        "deconvolve in.npy psf.npy OUT.mat --iterations 2",
        "compute OUT.h5 max(x) x=in.npy --axes 1",
        "fft in.npy OUT.zarr --chunks 16",
    ],
)
def test_ranks_share_each_commands_blocks(device, works, tmp_path, monkeypatch, job):
    monkeypatch.setenv("FERRY_MEMORY_MIB", "2")
    np.save(tmp_path / "in.npy", np.random.default_rng(1).random((150, 60, 70)))
    np.save(tmp_path / "psf.npy", np.ones((3, 3, 3)))
    works(*job.replace("OUT", "one").split(), device=device)
    assert (
        mpirun(3, BIN / "ferry", *job.replace("OUT", "all").split(), folder=tmp_path).count(
            " order"
        )
        == 1
    )
    one, shared = (ferry.open(next(tmp_path.glob(f"{name}.*"))).numpy() for name in ("one", "all"))
    np.testing.assert_allclose(shared, one, atol=1e-7)
    assert len(list(tmp_path.iterdir())) == 4


def test_a_mistake_is_reported_once(tmp_path):
    command = BIN / "ferry", "fft", "none.npy", "out.npy", "--frames-axis=0"
    assert mpirun(3, *command, folder=tmp_path, succeeds=False).count("cannot open none.npy") == 1


# As Slurm does by default.
SPARES_THE_OTHERS = "--mca", "orte_enable_recovery", "1"


def rank_in(job, rank):
    for children in Path(f"/proc/{job.pid}/task").glob("*/children"):
        for child in children.read_text().split():
            if f"OMPI_COMM_WORLD_RANK={rank}\0" in Path(f"/proc/{child}/environ").read_text():
                return int(child)


@pytest.mark.parametrize("launcher", [(), SPARES_THE_OTHERS])
@pytest.mark.parametrize(("victim", "stopper"), [(0, signal.SIGKILL), (2, signal.SIGTERM)])
def test_a_dead_rank_leaves_the_old_output(tmp_path, launcher, victim, stopper):
    with open(tmp_path / "in.raw", "wb") as file:
        file.truncate(2**40)
    (tmp_path / "out.npy").write_text("earlier work")
    options = ["--raw-shape=-1,1024,1024", "--raw-dtype=f4", "--frames-axis=0", "--device=cpu"]
    job = start_mpi(
        3, *launcher, BIN / "ferry", "fft", "in.raw", "out.npy", *options, folder=tmp_path
    )
    while not any(draft.stat().st_size for draft in tmp_path.glob(".ferry-*")):
        assert job.poll() is None
        time.sleep(0.01)
    os.kill(rank_in(job, victim), stopper)
    job.communicate(timeout=HANG_SECONDS)
    assert launcher or job.returncode != 0
    assert (tmp_path / "out.npy").read_text() == "earlier work"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["in.raw", "out.npy"]


def in_shell(script):
    """The script finds the command in $0, and its rank in $R."""
    return "sh", "-c", f"R=$OMPI_COMM_WORLD_RANK; {script}", BIN / "ferry"


def save_noise(path, seed=1):
    x = np.random.default_rng(seed).normal(size=(150, 7, 5))
    np.save(path, x)
    return x


@pytest.mark.parametrize(
    ("before", "files", "words"),
    [
        ("", "none.npy out.npy", "cannot open none.npy"),
        ("[ $R = 1 ] && cd elsewhere;", "in.npy $OUT", "cannot open in.npy"),
        ("[ $R = 2 ] && export LD_PRELOAD=$MOCK MOCK_FULL_DISK=1;", "in.npy out.npy", "No space"),
        (
            "export LD_PRELOAD=$MOCK; [ $R = 2 ] && export MOCK_FULL_DISK=1 ||"
            " export MOCK_SLOW_LOCKS=1;",
            "in.npy out.npy",
            "No space",
        ),
    ],
)
def test_all_ranks_exit_when_one_fails(tmp_path, monkeypatch, before, files, words):
    np.save(tmp_path / "in.npy", np.ones((150, 30, 70)))
    monkeypatch.setenv("FERRY_MEMORY_MIB", "4")  # so that each rank has blocks to write
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.setenv("MOCK", MOCK_SYSTEM)
    monkeypatch.setenv("OUT", str(tmp_path / "out.npy"))
    script = in_shell(f'{before} "$0" fft {files} --frames-axis=0; echo "status $?"')
    printed = mpirun(3, *SPARES_THE_OTHERS, *script, folder=tmp_path)
    assert printed.count("status 1") == 3 and printed.count(words) == 1, printed
    assert sorted(file.name for file in tmp_path.iterdir()) == ["elsewhere", "in.npy"]


@pytest.mark.parametrize(
    "script",
    [
        'exec "$0" fft b.npy b.npy',
        '"$0" fft link.npy ./b.npy; true',
        'until [ $R = 0 -o -e done ]; do sleep 0.1; done; "$0" fft b.npy b.npy; touch done',
        'LD_PRELOAD=$MOCK MOCK_NO_XATTR=1 "$0" fft b.npy b.npy',
        '[ $R != 2 ] || "$0" fft b.npy b.npy',
    ],
)
def test_ranks_transform_a_file_in_place_once(tmp_path, monkeypatch, script):
    x = save_noise(tmp_path / "b.npy")
    (tmp_path / "link.npy").symlink_to("b.npy")
    monkeypatch.setenv("MOCK", MOCK_SYSTEM)
    for _ in range(2):
        (tmp_path / "done").unlink(missing_ok=True)
        assert mpirun(4, *in_shell(script), folder=tmp_path).count("complex128") == 1
        x = np.fft.fftn(x)
        np.testing.assert_allclose(np.load(tmp_path / "b.npy"), x, atol=1e-6)


def test_tasks_that_cannot_reach_each_other_do_not_rewrite_a_file(run, tmp_path):
    x = save_noise(tmp_path / "b.npy")
    srun = {"environment": {"SLURM_STEP_NUM_TASKS": "4"}}
    assert "--alone" in run("ferry", "fft", "b.npy", "b.npy", **srun).stderr
    assert run("ferry", "fft", "b.npy", "b.npy", "--alone", **srun).returncode == 0
    np.testing.assert_allclose(np.load(tmp_path / "b.npy"), np.fft.fftn(x), atol=1e-9)


@pytest.mark.parametrize(
    "script",
    [
        '"$0" fft $R.npy $R.npy --frames-axis=0',
        '"$0" convert $R.npy $R.npy && "$0" fft $R.npy $R.npy --axes=1,2',
        '"$0" fft $R.npy a$R.npy --frames-axis=0 --alone --axes=1 &&'
        '"$0" fft a$R.npy $R.npy --frames-axis=0 --alone --axes=2',
    ],
)
def test_a_task_farm(tmp_path, script):
    inputs = [save_noise(tmp_path / f"{rank}.npy", rank) for rank in range(3)]
    mpirun(3, *in_shell(script), folder=tmp_path)
    for rank, x in enumerate(inputs):
        np.testing.assert_allclose(np.load(tmp_path / f"{rank}.npy"), np.fft.fft2(x), atol=1e-9)


@pytest.mark.parametrize("save", [scipy.io.savemat, save_version_7_3])
def test_ranks_keep_a_mat_files_other_variables(works, tmp_path, save):
    x = save_noise(tmp_path / "in.npy")
    save(tmp_path / "out.mat", {"old": np.eye(3)})
    mpirun(3, BIN / "ferry", "fft", "in.npy", "out.mat", "--frames-axis=0", folder=tmp_path)
    for name, wanted in (("old", np.eye(3)), ("data", np.fft.fft2(x))):
        works("convert", "out.mat", "back.npy", "--var", name)
        np.testing.assert_allclose(np.load(tmp_path / "back.npy"), wanted, atol=1e-9)


@pytest.mark.parametrize("axis", [0, 2])
@pytest.mark.parametrize(
    "system", ["LD_PRELOAD=$MOCK MOCK_NFS=1", "-u OMPI_COMM_WORLD_SIZE SLURM_STEP_NUM_TASKS=3"]
)
def test_ranks_share_frames_over_nfs_and_under_pmix(tmp_path, monkeypatch, system, axis):
    x = save_noise(tmp_path / "b.npy")
    monkeypatch.setenv("MOCK", MOCK_SYSTEM)
    script = in_shell(f'env {system} "$0" fft b.npy out.npy --frames-axis={axis}')
    assert mpirun(3, *script, folder=tmp_path).count("complex128") == 1
    wanted = np.fft.fftn(x, axes=[a for a in range(3) if a != axis])
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), wanted, atol=1e-9)


def test_only_the_twin_needs_mpi():
    for file in (BIN / "ferry", BUILD / "lib" / "libferry.so"):
        assert "libmpi" not in subprocess.check_output(["ldd", file], text=True)
