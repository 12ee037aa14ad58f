"""Every variable of a .mat file is listed, and none is lost."""

import shutil
import subprocess

import h5py
import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_array_equal

from support.binding import BUILD, assert_refused
from support.mat_files import as_stored, save_version_7_3
from support.strategies import DTYPES


def noise(dtype, shape=(5, 4, 3)):
    x = np.random.default_rng(1).integers(0, 3, shape)
    return (x * (1 + 2j) if np.dtype(dtype).kind == "c" else x).astype(dtype)


@pytest.mark.parametrize(
    "spell",
    [np.bytes_, str, lambda name: np.array(name, "S20"), lambda name: np.bytes_(name.ljust(9))],
    ids=["null-padded", "variable", "long", "spaces"],
)
def test_classes_of_version_7_3(works, tmp_path, spell):
    arrays = {f"x{i}": noise(dtype) for i, dtype in enumerate(DTYPES) if dtype != "f2"}
    save_version_7_3(tmp_path / "in.mat", arrays, spell, compression="gzip", chunks=(2, 2, 2))
    for name, x in arrays.items():
        works("convert", "in.mat", "out.npy", "--var", name)
        assert_array_equal(np.load(tmp_path / "out.npy"), x, strict=True)
    for axis in range(3):
        works("fft", "in.mat", "out.npy", "--var", name, f"--frames-axis={axis}", "--dtype=c16")
        wanted = np.fft.fftn(x, axes=[a for a in range(3) if a != axis])
        np.testing.assert_allclose(np.load(tmp_path / "out.npy"), wanted, atol=1e-5)


def test_a_function_handle_is_not_the_end_of_the_file(command, works, tmp_path):
    a, vol = noise("f8", (2, 3)), noise("i2")
    others = {"f": "function_handle", "g": "containers.Map", "s": "struct"}
    save_version_7_3(tmp_path / "w.mat", {"A": a, **others, "vol": vol})
    listing = (
        "A: (2, 3) float64, F order\nf: a function handle\ng: an object\ns: a struct\n"
        "vol: (5, 4, 3) int16, F order\n"
    )
    assert_refused(command("convert", "w.mat", "w.mat", "--dtype=single"), "--var", "vol")
    assert works("info", "w.mat") == listing
    result = command("convert", "w.mat", "w.mat", "--dtype=single", "--var=A")
    assert result.stderr.endswith("; kept f, g, s, vol\n")
    assert works("info", "w.mat") == listing.replace("float64", "float32")
    with h5py.File(tmp_path / "w.mat") as file:
        assert_array_equal(file["A"][()].T, a.astype("f4"), strict=True)
        assert_array_equal(file["vol"][()].T, vol, strict=True)
        assert file["f/inner"][()] == 7


@pytest.mark.parametrize("shape", [(5, 4, 3), (5,), (), (0, 3)])
def test_variables_are_added_to_version_7_3(works, tmp_path, shape):
    save_version_7_3(tmp_path / "out.mat", {"old": np.eye(3)})
    arrays = {f"x{i}": noise(dtype, shape) for i, dtype in enumerate(DTYPES) if dtype != "f2"}
    for name, x in arrays.items():
        np.save(tmp_path / "in.npy", x)
        works("convert", "in.npy", "out.mat", "--var", name)
    for name, x in {**arrays, "old": np.eye(3)}.items():
        x = np.reshape(x, np.shape(x) + (1,) * (2 - np.ndim(x)))
        works("convert", "out.mat", "back.npy", "--var", name)
        assert_array_equal(np.load(tmp_path / "back.npy"), x, strict=x.size > 0)
        with h5py.File(tmp_path / "out.mat") as file:
            assert_array_equal(file[name][()], as_stored(x) if x.size else x.shape)


@pytest.mark.parametrize("is_compressed", [False, True])
def test_variables_are_added_to_version_5(works, tmp_path, is_compressed):
    old = {"a": np.eye(3), "c": np.ones((9, 9)), "note": "text", "s": {"inner": 7}}
    scipy.io.savemat(tmp_path / "two.mat", old, do_compression=is_compressed)
    np.save(tmp_path / "in.npy", noise("c8"))
    works("convert", "in.npy", "two.mat", "--var=c")
    works("convert", "two.mat", "two.mat", "--var=a", "--dtype=int8")
    found = scipy.io.loadmat(tmp_path / "two.mat", simplify_cells=True)
    assert_array_equal(found["a"], np.eye(3, dtype="i1"), strict=True)
    assert_array_equal(found["c"], noise("c8"), strict=True)
    assert (found["note"], found["s"]) == ("text", {"inner": 7})


def test_commands_that_add_to_one_file_take_turns(tmp_path):
    scipy.io.savemat(tmp_path / "all.mat", {"x0": 0})
    np.save(tmp_path / "in.npy", noise("f4"))
    command = [BUILD / "bin" / "ferry", "convert", "in.npy", "all.mat"]
    jobs = [subprocess.Popen([*command, f"--var=x{i}"], cwd=tmp_path) for i in range(1, 9)]
    assert [job.wait() for job in jobs] == [0] * 8
    assert len(scipy.io.whosmat(tmp_path / "all.mat")) == 9


def test_no_shared_file_loses_a_variable(command, works, data, tmp_path):
    np.save(tmp_path / "in.npy", noise("f4"))
    added = 0
    for file in sorted((data / "mat").glob("*.mat")):
        before = file.read_bytes()
        (tmp_path / "out.mat").write_bytes(before)
        listing = works("info", "out.mat").splitlines()
        result = command("convert", "in.npy", "out.mat", "--var=added")
        after = (tmp_path / "out.mat").read_bytes()
        if result.returncode:
            assert_refused(result, "would lose", listing[0].split(":")[0])
            assert after == before
            continue
        added += 1
        assert set(works("info", "out.mat").splitlines()) > set(listing)
        if "hdf5" not in file.name:
            assert after.endswith(before[128:])
            old, new = (int.from_bytes(b[116:124], "little") for b in (before, after))
            assert not 0 < old < len(before) or len(before) - old == len(after) - new
    assert added > 20


@pytest.mark.skipif(not shutil.which("octave-cli"), reason="no Octave")
@pytest.mark.parametrize("form", ["-text", "-binary", "-zip", "-hdf5", "-v4", "-v6", "-v7"])
def test_what_octave_saved_is_kept_or_refused(command, tmp_path, form):
    def octave(code):
        subprocess.run(["octave-cli", "--no-history", "--eval", code], cwd=tmp_path, check=True)

    np.save(tmp_path / "in.npy", np.eye(2))
    octave(f"a = magic(3); save {form} two.mat a")
    result = command("convert", "in.npy", "two.mat", "--var=c")
    if form in ("-v6", "-v7"):
        octave("load two.mat; assert(c, full(eye(2)))")
    else:
        assert_refused(result, "would lose")
    octave("load two.mat; assert(a, magic(3))")
