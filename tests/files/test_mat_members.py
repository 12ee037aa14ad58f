"""Arrays inside structs and cells, and Octave's own formats."""

import h5py
import numpy as np
import pytest
import scipy.io

import ferry
from support.files import assert_reads, assert_unreadable, noise
from support.mat_files import save_version_7_3
from support.programs import octave

VOLUME = np.arange(1, 61).reshape((3, 4, 5), order="F")


@pytest.mark.parametrize("is_compressed", [False, True])
def test_version_5(tmp_path, is_compressed):
    x, path = noise((30, 20, 9), "c8"), tmp_path / "x.mat"
    cells = np.array([[1.5, "text"], [x[0], np.zeros((0, 0))]], object)
    records = np.array([[(1, x[1]), (2, x[2])]], [("n", object), ("v", object)])
    scipy.io.savemat(path, {"s": {"n": 7, "inner": {"vol": x}}}, do_compression=is_compressed)
    assert_reads(path, x)
    scipy.io.savemat(
        path, {"s": {"inner": {"vol": x}}, "c": cells, "r": records}, do_compression=is_compressed
    )
    for name, wanted in {"s.inner.vol": x, "c{1}": [[1.5]], "c{2}": x[0], "r(2).v": x[2]}.items():
        assert_reads(path, wanted, name)
    assert_unreadable(path, "several arrays", "s.inner.vol", "r(1).v")
    assert_unreadable(path, "a struct", name="s.inner")


def test_version_7_3(tmp_path):
    x, path = noise((30, 20, 9), "f4"), tmp_path / "x.mat"
    variables = {
        "s": "struct",
        "s/t": "struct",
        "s/t/vol": x,
        "r": "struct",
        "#refs#/a": x[0],
        "#refs#/b": x[1],
    }
    save_version_7_3(path, variables, chunks=True, compression="gzip")
    with h5py.File(path, "a") as file:
        references = np.array([[file["#refs#/a"].ref], [file["#refs#/b"].ref]], h5py.ref_dtype)
        file["c"] = file["r/v"] = references
        file["c"].attrs["MATLAB_class"] = np.bytes_("cell")
        file["loop"] = np.array([[file["c"].ref]], h5py.ref_dtype)
        file["loop"][0, 0], file["loop"].attrs["MATLAB_class"] = file["loop"].ref, np.bytes_("cell")
    for name, wanted in {"s.t.vol": x, "c{2}": x[1], "r(1).v": x[0]}.items():
        assert_reads(path, wanted, name)
    assert {"s.t.vol", "c{1}", "r(2).v"} < {array.name for array in ferry.info(path)}


WORKSPACE = """
    v = reshape(1:60, 3, 4, 5); m = magic(4)(:, 1:3) / 7; z = complex(single(v), -1);
    big = intmax('uint64') - uint64([0 1]); low = intmin('int64'); b = v > 30; odd = [NaN -Inf NA];
    r = 0:0.1:0.3; none = zeros(0, 3); at = find([1 0 1]); global g; g = 2;
    f = @(x) x + m; h = @sin; e = eye(2); p = e(:, [2 1]); sp = sparse(m); sb = sp > 1;
    note = sprintf('\\n# name: fake\\n# type: scalar\\n1\\n'); rows = ['ab'; 'cd']; nothing = '';
    s.inner.vol = int16(v); s.note = note; c = {1, note; v, {true}}; t(2).q = uint8(v); last = 5;
"""


@pytest.mark.parametrize("form", ["-text", "-binary", "-zip", "-zip -binary", "-v7", "-zip -v7"])
def test_what_octave_saves(tmp_path, form):
    # MATLAB's formats have no place for Octave's functions.
    octave(WORKSPACE + "clear f h;" * ("-v" in form) + f"save {form} x.mat", tmp_path)
    wanted = {
        "v": VOLUME * 1.0,
        "m": np.array([[16, 2, 3], [5, 11, 10], [9, 7, 6], [4, 14, 15]]) / 7,
        "z": (VOLUME - 1j).astype("c8"),
        "big": np.array([[2**64 - 1, 2**64 - 2]], "u8"),
        "low": np.array([[-(2**63)]]),
        "b": VOLUME > 30,
        "odd": [[np.nan, -np.inf, np.nan]],
        "r": [[0, 0.1, 0.2, 0.3]],
        "none": np.zeros((0, 3)),
        "at": [[1.0, 3]],
        "g": [[2.0]],
        "s.inner.vol": VOLUME.astype("i2"),
        "c{2}": VOLUME * 1.0,
        "c{4}{1}": [[True]],
        "t(2).q": VOLUME.astype("u1"),
        "last": [[5.0]],
    }
    for name, x in wanted.items():
        assert_reads(tmp_path / "x.mat", x, name)
    assert_unreadable(tmp_path / "x.mat", "no array 'fake'", name="fake")
    assert_unreadable(tmp_path / "x.mat", "a sparse array", name="sp")


def test_octaves_other_options(tmp_path):
    octave(
        "v = reshape(1:60, 3, 4, 5) + 0.5; save a v; save -float-binary b v; save -hdf5 c v",
        tmp_path,
    )
    (tmp_path / "windows").write_bytes(
        b"\xef\xbb\xbf" + (tmp_path / "a").read_bytes().replace(b"\n", b"\r\n")
    )
    for name in ("a", "b", "windows"):
        assert_reads(tmp_path / name, VOLUME + 0.5)
    assert_unreadable(tmp_path / "c", "-hdf5", "-v7")
