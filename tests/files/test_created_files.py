"""What holds for a created file in any format."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.ndimage
from numpy.testing import assert_array_equal

import ferry
from support.files import assert_reads, crops, noise
from support.manual import code_blocks

ENDINGS = [".tif", ".h5", ".zarr", ".npy", ".mat"]
X = noise((20, 30, 40), "f4")


@pytest.fixture(params=ENDINGS)
def path(request, tmp_path):
    return tmp_path / f"100%s é:{request.param}"


@pytest.mark.parametrize("dtype", ["u1", "c8"])
def test_it_starts_as_zeros_and_takes_any_part(path, dtype):
    wanted = np.zeros((20, 30, 40), dtype)
    with ferry.create(path, wanted.shape, dtype, chunks=(7, 16, 16), order="F") as out:
        for seed, key in enumerate(crops(wanted.shape, 9)):
            out[key] = wanted[key] = noise(wanted[key].shape, dtype, seed)
        assert_array_equal(out.numpy(), wanted)
        assert not path.exists()
    assert_reads(path, wanted)
    assert list(path.parent.iterdir()) == [path]
    with pytest.raises(ValueError, match="freed"):
        out.numpy()


@pytest.mark.parametrize(("order", "cut"), [("C", 1), ("C", 600), ("F", 1)])
def test_long_runs_at_odd_offsets(path, order, cut):
    """These go through a mapping, where the system has huge pages for files."""
    x = noise((3, 1500, 2001))
    x = x if order == "C" and path.suffix != ".mat" else x.T
    with ferry.create(path, x.shape, "u2", order=order) as out:
        out[:, cut:] = x[:, cut:]
        out[:, :cut] = x[:, :cut]
    assert_array_equal(ferry.open(path).numpy(), x)


def test_threads_write_parts_of_one_chunk(path):
    with ferry.create(path, X.shape, "f4") as out, ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda i: ferry.copy(out[:, i], X[:, i]), range(30)))
    assert_reads(path, X)


def test_without_a_commit_there_is_no_trace(path):
    ferry.save(path, X)
    with pytest.raises(KeyboardInterrupt), ferry.create(path, 9) as out:
        out[:] = 1
        raise KeyboardInterrupt
    script = (
        "import ctypes, ferry, sys\nwith ferry.create(sys.argv[1], 9): ctypes.CDLL(None).exit(3)"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 3
    assert_reads(path, X)
    assert list(path.parent.iterdir()) == [path]


def test_a_filter_from_a_file_onto_itself(path, device):
    ferry.save(path, X, chunks=8)
    ferry.set_memory_limit(150_000)
    try:
        with ferry.create(path, X.shape, "f4", chunks=8) as out:
            ferry.ndimage.gaussian_filter(ferry.open(path), 1, output=out)
    finally:
        ferry.set_memory_limit(0)
    np.testing.assert_allclose(
        ferry.open(path).numpy(), scipy.ndimage.gaussian_filter(X, 1), atol=1e-3
    )


def test_to_and_from_a_device(path, device):
    x = noise((40, 300, 500))
    ferry.save(path, ferry.asarray(x).T)
    assert_array_equal(ferry.asarray(ferry.open(path), "f4").numpy(), x.T)
    with pytest.raises(ValueError, match="read-only"):
        ferry.open(path)[0] = 1


@pytest.mark.parametrize("ending", [".tif", ".h5", ".zarr"])
@pytest.mark.parametrize(("dtype", "unit"), [("u2", "um"), ("u2", ""), ("f8", "angstrom")])
def test_spacing_follows_a_view(tmp_path, ending, dtype, unit):
    ferry.save(tmp_path / "in.h5", noise((2, 5, 6, 7), dtype), spacing=(0, 1, 0.1, 30), unit=unit)
    ferry.save(
        tmp_path / f"out{ending}", ferry.open(tmp_path / "in.h5")[1, ::-2].transpose(2, 0, 1)
    )
    [found] = ferry.info(tmp_path / f"out{ending}")
    assert (found.shape, found.spacing, found.unit) == ((7, 3, 6), (30, 2, 0.1), unit)
    assert ferry.zeros(3).spacing is None


@pytest.mark.parametrize("ending", [".h5", ".mat", ".zarr"])
@pytest.mark.parametrize("earlier", [[], ["old"]])
def test_two_arrays_are_added_at_once(tmp_path, ending, earlier):
    path = tmp_path / f"x{ending}"
    for name in earlier:
        ferry.save(path, X, name)
    with ferry.create(path, X.shape, "f4", "a") as a, ferry.create(path, X.shape, "f4", "b") as b:
        a[:] = b[:] = X
    for name in ("a", "b", *earlier):
        assert_reads(path, X, name)
    assert list(tmp_path.iterdir()) == [path]


def test_no_array_is_lost_to_another_format(tmp_path):
    with open(tmp_path / "two.npy", "wb") as file:
        np.savez(file, a=X, b=X)
    for format in ("npy", "tiff", "hdf5", "mat"):
        with pytest.raises(OSError, match="would lose a, b"):
            ferry.save(tmp_path / "two.npy", X, format=format)
    ferry.save(tmp_path / "cut.h5", X, "other")
    os.truncate(tmp_path / "cut.h5", 3000)
    with pytest.raises(OSError, match="would lose any arrays"):
        ferry.save(tmp_path / "cut.h5", X)


@pytest.mark.parametrize(
    ("name", "options", "error", "words"),
    [
        ("x.jpg", {}, ValueError, "does not end in"),
        ("none/x.npy", {}, FileNotFoundError, "none/x.npy"),
        ("x.npy", {"name": "a"}, ValueError, "no place for a name"),
        ("x.mat:2b", {}, ValueError, "MATLAB allows"),
        ("x.h5:a", {"name": "b"}, ValueError, "names an array"),
        ("x.h5", {"spacing": (1, 2)}, ValueError, "3 axes"),
        ("x.h5", {"spacing": float("nan")}, ValueError, "finite"),
        ("x.zarr", {"chunks": -1}, ValueError, "negative"),
        ("x.h5\0", {}, ValueError, "null"),
    ],
)
def test_refusals(tmp_path, name, options, error, words):
    with pytest.raises(error, match=words):
        ferry.save(tmp_path / name, X, **options)
    assert not list(tmp_path.iterdir())


def test_pythons_own_open_is_not_hidden(tmp_path):
    assert "open" not in ferry.__all__
    with pytest.raises(FileNotFoundError, match="none.tif"):
        ferry.open(tmp_path / "none.tif")


def test_the_manuals_example(device, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code_blocks("docs/files.md", "python")[0], {})
    assert ferry.open("smooth.h5").shape == (40, 60, 80)
