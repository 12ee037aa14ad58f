"""The command's formats, against NumPy, SciPy and Octave."""

import io
import resource
import shutil
import subprocess
import zlib

import numpy as np
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from support.binding import assert_refused
from support.strategies import DTYPES, arrays, full_shapes


@settings(max_examples=100)
@given(st.data(), full_shapes, st.sampled_from("CF"), st.sampled_from("<>"))
def test_convert_matches_numpy(works, tmp_path, data, shape, order, byte_order):
    x = data.draw(arrays(shape))
    np.save(
        tmp_path / "in.npy", np.asarray(x.astype(x.dtype.newbyteorder(byte_order)), order=order)
    )
    steps = [data.draw(st.sampled_from([1, 2, -1])) for _ in shape]
    axes = data.draw(st.permutations(range(x.ndim)))
    mode = data.draw(st.sampled_from(["constant", "edge", "reflect", "symmetric", "wrap"]))
    wanted = x[tuple(slice(None, None, step) for step in steps)].transpose(axes)
    wanted = np.pad(wanted, (0, data.draw(st.integers(0, 3))), mode).astype("c16")
    to = data.draw(st.sampled_from("CF"))
    works(
        *("convert", "in.npy", "OUT.NPY", "--slice", ", ".join(f"::{step}" for step in steps)),
        *("--permute", ",".join(map(str, axes)), "--pad", "x".join(map(str, wanted.shape))),
        *("--pad-mode", mode, "--dtype", "c16", "--order", to),
    )
    got = np.load(tmp_path / "OUT.NPY")
    assert_array_equal(got, wanted, strict=True)
    assert got.flags[to]


def test_every_shared_mat_file(command, works, data, tmp_path):
    files = [*(data / "mat").glob("*.mat"), *(data / "ultrasound").glob("*.mat")]
    converted = 0
    for file in sorted(files):
        if "hdf5" in file.name:  # which SciPy does not read
            works("convert", file, "out.npy")
            assert_array_equal(np.load(tmp_path / "out.npy"), [np.arange(9) * np.pi / 4])
            continue
        stored = scipy.io.loadmat(file)
        classes = (
            {name: kind for name, _, kind in scipy.io.whosmat(file) if name[:2] != "__"}
            if "matlabstring" not in file.name
            else {}
        )
        if not classes:
            assert_refused(command("convert", file, "out.npy"), file.name)
        for name, kind in classes.items():
            result, value = command("convert", file, "out.npy", "--var", name), stored[name]
            if not isinstance(value, np.ndarray) or value.dtype.kind not in "biufc":
                assert_refused(result, name)
                continue
            assert result.returncode == 0, result.stderr
            dtype = np.result_type(
                "bool" if kind == "logical" else kind, *[1j][: value.dtype.kind == "c"]
            )
            assert_array_equal(np.load(tmp_path / "out.npy"), value.astype(dtype), strict=True)
            converted += 1
    assert converted > 35


def test_every_other_shared_file(command, works, data, tmp_path):
    for file in [*(data / "npy").rglob("*.npy"), data / "ct" / "tooth.npy"]:
        result = command("convert", file, "out.npy")
        if "objarr" in file.name or np.load(file).dtype.names:
            assert_refused(result, file.name, "pickled" if "objarr" in file.name else "records")
        else:
            assert_array_equal(np.load(tmp_path / "out.npy"), np.load(file))
    for file, shape, dtype in [
        (data / "ct" / "tooth.raw", (161, 94, 103), ">u2"),
        (data / "seismic" / "marmousi_vp_20m_176x851.bin", (851, 176), "<f4"),
    ]:
        works("convert", file, "out.npy", "--raw-shape", str(shape), "--raw-dtype", dtype)
        assert_array_equal(np.load(tmp_path / "out.npy"), np.fromfile(file, dtype).reshape(shape))
    for file in (data / "ttc57.tsv", data / "ct" / "tooth.nhdr", data / "ct" / "tooth.raw"):
        assert_refused(command("info", file), file.name, "--raw-shape")


@pytest.mark.parametrize("shape", [(3, 5, 7), (5,), (), (0, 3)])
def test_scipy_and_octave_read_what_it_writes(works, tmp_path, shape):
    script, values = "", (np.arange(np.prod(shape)) + 1).reshape(shape)
    for dtype in (np.dtype(name) for name in DTYPES if name != "f2"):
        x = (values * (1 + 2j) if dtype.kind == "c" else values).astype(dtype)
        np.save(tmp_path / "in.npy", x)
        works("convert", "in.npy", f"{dtype}.mat", "--var", "x")
        wanted = x.reshape(x.shape + (1,) * (2 - x.ndim))
        assert_array_equal(scipy.io.loadmat(tmp_path / f"{dtype}.mat")["x"], wanted)
        works("convert", f"{dtype}.mat", "back.npy")
        assert_array_equal(np.load(tmp_path / "back.npy"), wanted, strict=True)
        kind = {"b": "logical", "f": "float", "c": "float"}.get(dtype.kind, dtype.name)
        listed = " ".join(map(str, (wanted + 0j).ravel("F")))
        script += (
            f"load {dtype}.mat; assert(isa(x, '{kind}') && isequal(x(:).', [{listed}](:).'));\n"
        )
    if not shutil.which("octave-cli"):
        pytest.skip("no Octave")
    subprocess.run(["octave-cli", "--no-history", "--eval", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize("options", [{"format": "4"}, {}, {"do_compression": True}])
def test_a_mat_file_cut_anywhere_is_refused(command, works, tmp_path, options):
    whole = io.BytesIO()
    scipy.io.savemat(whole, {"x": np.arange(12.0).reshape(3, 4) * (1 + 1j)}, **options)
    (tmp_path / "in.MAT").write_bytes(whole.getvalue())
    assert works("info", "in.MAT") == "x: (3, 4) complex128, F order\n"
    for length in range(0, whole.tell(), 7):
        (tmp_path / "in.mat").write_bytes(whole.getvalue()[:length])
        assert_refused(command("convert", "in.mat", "out.npy"), "in.mat")


def test_damage_inside_a_compressed_variable_is_refused(command, tmp_path):
    whole = io.BytesIO()
    scipy.io.savemat(whole, {"x": np.random.default_rng(1).random((99, 99))}, do_compression=True)
    for at in range(999, whole.tell(), 997):
        damaged = bytearray(whole.getvalue())
        damaged[at] ^= 1
        (tmp_path / "in.mat").write_bytes(damaged)
        assert_refused(command("convert", "in.mat", "out.npy"), "damaged")


@pytest.mark.parametrize("at", [160, 163, 164, 176])
def test_a_shape_that_does_not_fit_the_data_is_refused(command, tmp_path, at):
    whole = io.BytesIO()
    scipy.io.savemat(whole, {"x": np.ones((3, 4)), "y": np.ones((9, 9))})
    damaged = bytearray(whole.getvalue())
    damaged[at] ^= 1
    (tmp_path / "in.mat").write_bytes(damaged)
    assert_refused(command("convert", "in.mat", "out.npy", "--var=x"), "damaged")


def test_choosing_a_variable(command, works, tmp_path):
    scipy.io.savemat(tmp_path / "one.mat", {"note": "text", "a": np.int16([[1, 2]])})
    scipy.io.savemat(tmp_path / "two.mat", {"a": 1, "b": 2.5, "c": np.array([1, "x"], object)})
    assert_refused(command("convert", "one.mat", "./one.mat", "--format=npy"), "would lose note")
    works("convert", "one.mat", "a.mat")
    works("convert", "a.mat", "a.mat", "--dtype", "single")
    assert works("info", "a.mat") == "a: (1, 2) float32, F order\n"
    assert "c: a cell array" in works("info", "two.mat")
    assert_refused(command("convert", "two.mat", "o.npy"), "--var", "a (int64), b (float64)")
    assert_refused(command("convert", "two.mat", "o.npy", "--var=%s"), "'%s'", "c (a cell array)")
    assert_refused(command("convert", "two.mat", "o.npy", "--var=c"), "cell array")


def test_a_mat_file_past_2_gib(command, works, tmp_path):
    corner = np.arange(1, 9, dtype="f4")
    with open(tmp_path / "in.raw", "wb") as file:
        file.seek(2**30 - corner.nbytes)
        file.write(corner.tobytes())
    raw = "--raw-shape=8,32768,-1", "--raw-dtype=f4", "--raw-order=F"
    job = "fft", "in.raw", "big.mat", *raw, "--axes=0", "--frames-axis=2"
    full_disk = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**7, 10**7))}
    assert_refused(command(*job, **full_disk), "cannot write big.mat")
    assert [file.name for file in tmp_path.iterdir()] == ["in.raw"]
    works(*job)
    with open(tmp_path / "big.mat", "rb") as file:
        assert file.read(10) == b"MATLAB 7.3"
    works("fft", "big.mat", "back.npy", "--inverse", "--axes=0", "--frames-axis=2")
    back = np.load(tmp_path / "back.npy", mmap_mode="r")
    assert back.shape == (8, 32768, 1024) and not back[:, :, -2].any()
    np.testing.assert_allclose(back[:, -1, -1], corner, atol=1e-5)
    for file in tmp_path.iterdir():
        file.unlink()


RAW = ["--raw-shape=2,3", "--raw-dtype=u2"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--raw-shape=2,4", "--raw-dtype=u2"], ["has 12 bytes", "takes 16"]),
        (["--raw-shape=-1,4", "--raw-dtype=u2"], ["12 bytes", "frames of 8"]),
        (["--raw-shape=3,-1", "--raw-dtype=u2"], ["slowest axis"]),
        (["--raw-shape=4e9,2", "--raw-dtype=u2"], ["'4e9,2'"]),
        (["--raw-shape=9999999999x9999999999", "--raw-dtype=u2"], ["too large"]),
        (["--raw-shape=2,3", "--raw-dtype=float"], ["'float'"]),
        (["--raw-shape=2,3"], ["--raw-dtype"]),
        ([*RAW, "--raw-offset=13"], ["only 12 bytes"]),
        ([*RAW, "--slice=0:3"], ["--slice", "axis 0"]),
        ([*RAW, "--slice=%n\n"], ["--slice"]),
        ([*RAW, "--permute=0,0"], ["--permute"]),
        ([*RAW, "--pad=1,1"], ["shape to pad to"]),
        ([*RAW, "--pad=4,4", "--pad-mode=mean"], ["symmetric"]),
        ([*RAW, "--dtype=bfloat16"], ["NumPy has no"]),
        ([*RAW, "--real"], ["convert has no option --real"]),
        ([*RAW, "--device=gpu"], ["cuda:N"]),
    ],
)
def test_refusals(command, tmp_path, flags, words):
    (tmp_path / "in.raw").write_bytes(bytes(12))
    assert_refused(command("convert", "in.raw", "out.npy", *flags), *words)
    assert not (tmp_path / "out.npy").exists()


def test_raw_order_and_offset(command, works, tmp_path):
    (tmp_path / "in.dat").write_bytes(b"head!" + np.arange(6, dtype=">i4").tobytes())
    flags = "--raw-shape=2X3", "--raw-dtype=>int32", "--raw-order=f", "--raw-offset=5", "--order=C"
    assert (
        command("convert", "in.dat", "out.bin", *flags).stderr == "out.bin: (2, 3) int32, C order\n"
    )
    assert command("convert", "in.dat", "out.bin", *flags, "--quiet").stderr == ""
    assert np.fromfile(tmp_path / "out.bin", "i4").tolist() == [0, 2, 4, 1, 3, 5]
    assert_refused(command("convert", "in.dat", "out.xyz", *flags), "--format")


def read_png(path):
    file = path.read_bytes()
    width, height = np.frombuffer(file, ">u4", 2, 16)
    rows = np.frombuffer(zlib.decompressobj().decompress(file[file.index(b"IDAT") + 4 :]), "u1")
    image = np.zeros((height + 1, width + 1), int)
    for y, (kind, *row) in enumerate(rows.reshape(height, -1).tolist(), 1):
        for x, value in enumerate(row, 1):
            near = left, up, corner = image[y, x - 1], image[y - 1, x], image[y - 1, x - 1]
            paeth = near[np.argmin([abs(left + up - corner - n) for n in near])]
            image[y, x] = (value + [0, left, up, (left + up) // 2, paeth][kind]) % 256
    return image[1:, 1:]


def test_pictures(command, works, tmp_path):
    x = np.arange(5 * 6 * 7).reshape(5, 6, 7)
    np.save(tmp_path / "in.npy", x.astype(">u2"))
    works("show", "in.npy", "three.png")
    picture, planes = read_png(tmp_path / "three.png"), [x[2], x[:, 3], x[:, :, 3]]
    assert picture.shape == (6, 7 + 4 + 7 + 4 + 6)
    for left, plane in zip((0, 11, 22), planes, strict=True):
        part = picture[: len(plane), left : left + plane.shape[1]]
        np.testing.assert_allclose(part, (plane - 3) * 255 / (206 - 3), atol=0.5)

    np.save(tmp_path / "in.npy", [[[1000j, 100, np.nan], [10, 1, 0]]])
    works("show", "in.npy", "db.PNG", "--db", "--slice", "0")
    assert read_png(tmp_path / "db.PNG").tolist() == [[255, 170, 0], [85, 0, 0]]
    assert_refused(command("show", "in.npy", "line.png", "--slice", "0, 0"), "2 or 3 axes")


def test_help_version_and_bench(command, works, device):
    assert "Examples:" in works("convert", "--help") and works("--version").startswith("ferry 0.")
    assert_refused(command("transpose"), "unknown command")
    rows = works("bench", device=device).splitlines()[2:]
    assert len(rows) == (1 if device == "cpu" else 5) and all(
        float(r.split()[-1]) > 0 for r in rows
    )
