"""ferry compute, filter, resample and deconvolve, against NumPy and SciPy."""

import os
import pty
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import ferry
from support.binding import BUILD, assert_refused
from support.files import noise

FERRY = BUILD / "bin" / "ferry"
X, KERNEL = abs(noise((30, 50, 70), "f4")), abs(noise((3, 4), "f8"))
SHEAR = np.array([[1, 0, 0, 0.5], [0, 1, 0, 0], [-0.5, 0, 1, 2]])


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    ferry.save(tmp_path / "in.tif", X, spacing=(2, 1, 0.5), unit="um")
    np.save(tmp_path / "kernel.npy", KERNEL)


def richardson_lucy(x, psf, iterations):
    estimate, psf = x, psf / psf.sum()
    for _ in range(iterations):
        estimate = estimate * ndimage.correlate(x / ndimage.convolve(estimate, psf), psf)
    return estimate


JOBS = {
    "filter --gaussian 1,2,0.5": lambda: ndimage.gaussian_filter(X, (1, 2, 0.5)),
    "filter --gaussian 2 --fill 7": lambda: ndimage.gaussian_filter(X, 2, mode="constant", cval=7),
    "filter --median 3 --slice 2:9 --permute 2,0,1": lambda: ndimage.median_filter(
        X[2:9].transpose(2, 0, 1), 3
    ),
    "filter --kernel kernel.npy --mode wrap": lambda: ndimage.convolve(
        X, KERNEL[None], mode="wrap"
    ),
    "resample --zoom 2,0.7,1": lambda: ndimage.zoom(X, (2, 0.7, 1)),
    "resample --size 15,50,35 --order 1": lambda: ndimage.zoom(
        X, (0.5, 1, 0.5), order=1, mode="nearest"
    ),
    "resample --rotate -110 --axes 2,1": lambda: ndimage.rotate(X, -110, (2, 1)),
    "resample --rotate 90 --axes 0,2 --order 0": lambda: np.rot90(X, axes=(0, 2)),
    "resample --rotate 20 --axes 0,1 --size 30,50,70 --order 1 --mode edge": lambda: ndimage.rotate(
        X, 20, reshape=False, order=1, mode="nearest"
    ),
    "resample --matrix 1,0,0,.5;0,1,0,0;-.5,0,1,2 --order 1": lambda: ndimage.affine_transform(
        X, SHEAR, order=1
    ),
    "deconvolve --iterations 2": lambda: richardson_lucy(X, KERNEL[None], 2),
}


@pytest.mark.parametrize("job", JOBS)
def test_a_job_in_blocks(works, tmp_path, device, monkeypatch, job):
    monkeypatch.setenv("FERRY_MEMORY_MIB", "1")
    name, *flags = job.split()
    out = "out" + [".h5", ".zarr", ".tif", ".npy"][list(JOBS).index(job) % 4]
    works(name, "in.tif", *["kernel.npy"] * (name == "deconvolve"), out, *flags, device=device)
    wanted = JOBS[job]()
    assert_allclose(
        ferry.open(tmp_path / out).numpy(), wanted, atol=1e-4 * wanted.max(), strict=True
    )


@pytest.mark.parametrize(
    ("arguments", "wanted"),
    [
        (
            ["-log(x / top) * gain", "x=in.tif", "top=row.h5", "gain=-1.5"],
            np.log(X / X[0, 0]) * 1.5,
        ),
        (["x > 50", "x=in.tif"], X > 50),
        (["x * 2", "x=in.tif", "--dtype=u1"], np.uint8(np.minimum(np.floor(X * 2 + 0.5), 255))),
        (["mean(x)", "x=in.tif", "--axes", "0,-1"], X.mean((0, 2))),
        (["argmax(x)", "x=in.tif"], X.argmax()),
    ],
)
def test_compute(works, tmp_path, arguments, wanted):
    ferry.save(tmp_path / "row.h5", X[0, 0])
    works("compute", "out.npy", *arguments)
    assert_allclose(np.load(tmp_path / "out.npy"), wanted, 1e-5, 1e-5, strict=True)


@pytest.mark.parametrize(
    ("job", "spacing"),
    [
        ("convert in.tif out.zarr --permute 2,0,1 --slice ::-3", "0.5 x 6 x 1 um"),
        ("convert in.tif out.h5 --slice 4,None", "? x 1 x 0.5 um"),
        ("convert in.tif out.tif --spacing 7 --unit nm", "7 x 7 x 7 nm"),
        ("resample in.tif out.tif --size 59,50,24 --order 0", "1 x 1 x 1.5 um"),
        ("resample in.tif out.h5 --rotate 90 --axes 0,2 --order 0", "0.5 x 1 x 2 um"),
        ("compute out.h5 max(x) x=in.tif --axes 1", "2 x 0.5 um"),
    ],
)
def test_spacing_is_carried(works, job, spacing):
    works(*job.split())
    out = next(word for word in job.split() if word.startswith("out"))
    assert works("info", out).endswith(f", spacing {spacing}\n")


def test_arrays_are_named(works, command, tmp_path):
    works("convert", "in.tif", "all.h5:/scan/raw")
    assert "kept /scan/raw" in command("convert", "kernel.npy", "all.h5", "--var=psf").stderr
    works("filter", "all.h5:scan/raw", "all.h5:smooth", "--gaussian=1")
    works("filter", "all.h5", "all.h5", "--median=3", "--var=scan/raw")
    assert [array.name for array in ferry.info(tmp_path / "all.h5")] == [
        "/psf",
        "/scan/raw",
        "/smooth",
    ]
    assert_array_equal(ferry.open(tmp_path / "all.h5", "scan/raw"), ndimage.median_filter(X, 3))
    assert_refused(command("convert", "all.h5", "out.npy"), "--var", "/scan/raw", "/smooth")


@pytest.mark.parametrize("format", ["tiff", "hdf5", "mat", "npy"])
def test_any_format_goes_through_a_pipe(tmp_path, format):
    script = f'"$0" convert in.tif - --format {format} | "$0" filter - out.npy --median 1'
    subprocess.run(["bash", "-o", "pipefail", "-c", script, FERRY], cwd=tmp_path, check=True)
    assert_array_equal(np.load(tmp_path / "out.npy"), X)


@pytest.mark.parametrize(
    ("job", "words"),
    [
        ("filter in.tif out.h5", "one of --gaussian"),
        ("filter in.tif out.h5 --gaussian 1,2", "3 axes"),
        ("filter in.tif out.h5 --gaussian 1,,2", "'1,,2'"),
        ("filter in.tif out.h5 --gaussian -1", "sigma"),
        ("filter kernel.npy out.h5 --kernel in.tif", "only 2"),
        ("filter in.tif out.h5 --median 3 --mode edge --fill 1", "--mode constant"),
        ("resample in.tif out.h5 --rotate 3", "--axes"),
        ("resample in.tif out.h5 --zoom 0", "length 0"),
        ("resample in.tif out.h5 --zoom nan", "finite"),
        ("resample in.tif out.h5 --zoom 2 --order 2", "0, 1, 3"),
        ("resample in.tif out.h5 --matrix 1,2,3", "3 rows of 4"),
        ("deconvolve in.tif out.h5", "three files"),
        ("compute out.h5 x+y x=in.tif", "'y'"),
        ("compute out.h5 x + y", "quotes"),
        ("compute out.h5 x+y x=in.tif y=kernel.npy", "(3, 4)"),
        ("compute out.h5 x x=in.tif --axes 0", "reduction"),
        ("convert in.tif out.h5 --order F", "always has --order C"),
        ("convert in.tif out.npy --chunks 4", "HDF5 or Zarr"),
        ("convert in.tif - --format zarr", "folder"),
    ],
)
def test_refusals(command, tmp_path, job, words):
    assert_refused(command(*job.split()), words)
    assert len(list(tmp_path.iterdir())) == 2


def sparse_input(folder, planes):
    with ferry.create(folder / "big.tif", (planes, 1024, 512), "u2") as out:
        out[-1, :30, :50] = 1000


@pytest.mark.parametrize(
    "job",
    [
        "convert big.tif out.zarr --permute 1,0,2",
        "filter big.tif out.zarr --gaussian 0.5",
        "compute out.zarr max(x) x=big.tif --axes 0",
        "fft big.tif out.zarr --real --axes 2",
    ],
)
def test_memory_is_bounded_with_no_flag(tmp_path, job):
    sparse_input(tmp_path, 1024)
    environment = {**os.environ, "FERRY_DEVICE": "cpu", "FERRY_THREADS": "2"}
    cap = ["prlimit", f"--data={600 * 2**20}"]
    subprocess.run([*cap, FERRY, *job.split()], cwd=tmp_path, env=environment, check=True)
    assert abs(ferry.open(tmp_path / "out.zarr")[..., :2]).max().numpy() > 800


def peak_mebibytes(folder, *job):
    """A child's peak counts its parent's, so a small parent stands between."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    printed = subprocess.check_output([sys.executable, "-ISc", script, FERRY, *job], cwd=folder)
    return int(printed.split()[-1]) / 1024


@pytest.mark.parametrize("out", ["out.tif", "out.zarr"])
def test_sinograms_keep_to_the_limit(tmp_path, monkeypatch, out):
    x = np.broadcast_to(noise((500, 700)) % 9, (900, 500, 700))
    ferry.save(tmp_path / "in.zarr", x, chunks=(1, 0, 0))
    monkeypatch.setenv("FERRY_MEMORY_MIB", "60")
    monkeypatch.setenv("FERRY_THREADS", "8")
    idle = peak_mebibytes(tmp_path, "info", "in.zarr")
    peak = peak_mebibytes(tmp_path, "convert", "in.zarr", out, "--permute=1,0,2")
    assert peak - idle < 70
    assert_array_equal(ferry.open(tmp_path / out)[-1], x[:, -1])


@pytest.mark.parametrize("out", ["out.tif", "out.h5", "out.zarr"])
def test_a_full_disk_or_a_signal_keeps_the_old_output(works, command, tmp_path, out):
    works("convert", "kernel.npy", out)
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (90000, 90000))}
    assert_refused(command("filter", "in.tif", out, "--median=3", **limit), f"cannot write {out}")
    sparse_input(tmp_path, 20000)
    undo_nohup = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    job = [FERRY, "compute", out, "x + 1", "x=big.tif", "--dtype=u1"]
    with subprocess.Popen(job, cwd=tmp_path, stderr=subprocess.PIPE, **undo_nohup) as child:
        while not any(tmp_path.glob(".ferry-*/c" if "zarr" in out else ".ferry-*")):
            assert child.poll() is None
            time.sleep(0.01)
        child.send_signal(signal.SIGINT)
        assert (child.wait(), child.stderr.read()) == (-signal.SIGINT, b"")
    assert_array_equal(ferry.open(tmp_path / out), KERNEL)
    assert not list(tmp_path.glob(".ferry-*"))


@pytest.mark.parametrize("job", ["convert in.tif out.h5", "filter in.tif out.h5 --median 3"])
def test_progress_shows_on_a_terminal(tmp_path, job):
    screen, terminal = pty.openpty()
    subprocess.run([FERRY, *job.split()], cwd=tmp_path, stderr=terminal, check=True)
    assert b"MB/s" in os.read(screen, 9999)
    os.close(screen)
    os.close(terminal)
