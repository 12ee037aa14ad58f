"""The ferry command, the demo and the example, as a user runs them."""

import io
import resource

import numpy as np
import pytest


def assert_spectrum(path, expected, tolerance=1e-5):
    actual = np.load(path)
    assert actual.shape == expected.shape
    assert np.linalg.norm(actual - expected) <= tolerance * np.linalg.norm(expected)


def npy_bytes(array, **options):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, **options)
    return file.getvalue()


def noise(shape, dtype):
    rng = np.random.default_rng(1)
    values = rng.integers(0, 100, shape) - (np.dtype(dtype).kind in "ifc") * 40
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.random(shape)
    return values.astype(dtype)


def test_ct_volume_matches_numpy(run, data, device, tmp_path):
    tooth = data / "ct" / "tooth.npy"
    result = run("ferry", "fft", tooth, "out.npy", "--real", "--size", "180,96,108", device=device)
    assert result.returncode == 0, result.stderr
    expected = np.fft.rfftn(np.load(tooth).astype(float), (180, 96, 108), (0, 1, 2))
    assert_spectrum(tmp_path / "out.npy", expected)


@pytest.mark.parametrize(
    "dtype",
    ["?", "i1", "u1", ">i2", "u2", "i4", ">u4", "i8", "u8", ">f2", "f4", ">f8", ">c8", "c16"],
)
@pytest.mark.parametrize(("order", "version"), [("C", (1, 0)), ("F", (2, 0)), ("C", (3, 0))])
def test_every_type_order_and_version(run, tmp_path, dtype, order, version):
    array = np.asarray(noise((5, 7, 3), dtype), order=order)
    (tmp_path / "in.npy").write_bytes(npy_bytes(array, version=version))
    assert run("ferry", "fft", "in.npy", "out.npy").returncode == 0
    tolerance = 1e-13 if dtype in (">f8", "c16") else 1e-5
    assert_spectrum(tmp_path / "out.npy", np.fft.fftn(array.astype(complex)), tolerance)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("size", [(6, 9), (8, 10), (7, 11)])
def test_real_sizes_onto_the_input_file(run, device, tmp_path, order, size):
    array = np.asarray(noise((6, 9), "f4"), order=order)
    np.save(tmp_path / "100%s data.npy", array)
    files = ["100%s data.npy"] * 2
    result = run("ferry", "fft", "--real", f"--size={size[0]},{size[1]}", *files, device=device)
    assert result.returncode == 0, result.stderr
    assert_spectrum(tmp_path / files[0], np.fft.rfftn(array.astype(float), size, (0, 1)))


def test_files_from_other_projects(run, data, tmp_path):
    files = sorted((data / "npy").rglob("*.npy"))
    assert files
    for file in files:
        result = run("ferry", "fft", file, "out.npy")
        try:
            array = np.load(file)
        except ValueError:
            array = np.array(None)
        if array.dtype.kind in "biufc" and array.ndim and array.size:
            assert result.returncode == 0, result.stderr
            assert_spectrum(tmp_path / "out.npy", np.fft.fftn(array.astype(complex)))
        else:
            assert result.returncode == 1 and file.name in result.stderr


GOOD = npy_bytes(noise((4, 6), "f4"))
REFUSALS = [
    (b"", [], "is empty"),
    (b"1,2,3\n4,5,6\n", [], "not a .npy or .mat file"),
    (b"PK\x03\x04 an npz", [], "archive"),
    (GOOD[:40], [], "cut short: its header"),
    (GOOD[:-1], [], "95 of 96 bytes"),
    (GOOD + GOOD, [], "more data"),
    (GOOD.replace(b"(4, 6), }       ", b"(4, 60000000), }"), [], "cut short"),
    (GOOD.replace(b"shape", b"shope"), [], "damaged header"),
    (GOOD[:6] + b"\x09" + GOOD[7:], [], "version 9.0"),
    (npy_bytes(np.array(["a"])), [], "<U1"),
    (npy_bytes(np.array([{}])), [], "pickled"),
    (npy_bytes(np.zeros(2, [("x", "f4")])), [], "records"),
    (npy_bytes(np.zeros([1] * 9)), [], "more than 8 axes"),
    (npy_bytes(np.zeros((3, 0))), [], "axis 1 of in.npy is empty"),
    (npy_bytes(np.zeros(())), [], "no axis"),
    (npy_bytes(np.zeros(3, "c8")), ["--real"], "complex64"),
    (GOOD, ["--size", "4"], "has 2 axes"),
    (GOOD, ["--size", "4,5"], "can only pad"),
    (GOOD, ["--size", "4;6"], "'4;6'"),
    (GOOD, ["--size", "4,,6"], "'4,,6'"),
    (GOOD, ["--size", "4000000000,4000000000"], "too large"),
    (GOOD, ["--size"], "needs a value"),
    (GOOD, ["--fast"], "'--fast'"),
    (GOOD, ["third.npy"], "two files"),
]


@pytest.mark.parametrize(("content", "flags", "cause"), REFUSALS, ids=[r[2] for r in REFUSALS])
def test_refusals_name_the_cause_and_keep_the_output(run, tmp_path, content, flags, cause):
    (tmp_path / "in.npy").write_bytes(content)
    (tmp_path / "out.npy").write_text("earlier work")
    result = run("ferry", "fft", "in.npy", "out.npy", *flags)
    assert result.returncode in (1, 2) and cause in result.stderr
    assert (tmp_path / "out.npy").read_text() == "earlier work"


def test_a_failed_write_keeps_the_old_output(run, tmp_path):
    np.save(tmp_path / "in.npy", noise((100, 100), "f4"))
    (tmp_path / "out.npy").write_text("earlier work")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    result = run("ferry", "fft", "in.npy", "out.npy", preexec_fn=limit_files)
    assert result.returncode == 1 and "cannot write out.npy" in result.stderr
    assert (tmp_path / "out.npy").read_text() == "earlier work"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["in.npy", "out.npy"]


def test_a_missing_gpu_is_an_error(run, tmp_path):
    (tmp_path / "in.npy").write_bytes(GOOD)
    result = run("ferry", "fft", "in.npy", "out.npy", device="cuda:63")
    assert result.returncode == 1 and "no GPU" in result.stderr


def test_info_names_the_place(run, device):
    result = run("ferry", "info", device=device)
    assert f"Work goes to {'CPU' if device == 'cpu' else 'GPU 0'}" in result.stdout
    assert "GPU 0:" in result.stdout or "no GPU:" in result.stdout


def test_padded_fft_stream_example(run, device):
    result = run("padded_fft_stream", device=device)
    assert result.stdout.splitlines() == [f"frame {i} has mean {i}.000" for i in range(6)]
