"""NIfTI, MRC, SEG-Y and .npz, against their own Python libraries."""

import gzip
import zipfile

import numpy as np
import pytest

import ferry
from support.files import NUMBERS, assert_reads, assert_unreadable, noise


@pytest.mark.parametrize("dtype", [dtype for dtype in NUMBERS if dtype != "f2"])
@pytest.mark.parametrize(
    ("kind", "name", "byte_order"),
    [
        ("Nifti1Image", "x.nii", ">"),
        ("Nifti2Image", "x.nii.gz", ">"),
        ("Nifti1Pair", "x.img", "<"),
        ("Nifti2Pair", "x.hdr", "<"),
    ],
)
def test_nifti(tmp_path, dtype, kind, name, byte_order):
    image_class = getattr(pytest.importorskip("nibabel"), kind)
    x, header = noise((9, 20, 14, 2), dtype), image_class.header_class(endianness=byte_order)
    image = image_class(x, np.diag([0.1, 2, 3, 1]), header, dtype=x.dtype)
    image.header.set_xyzt_units("mm")
    image.to_filename(tmp_path / name)
    opened = assert_reads(tmp_path / name, x)
    assert (opened.spacing, opened.unit) == ((0.1, 2, 3, 0), "mm")


@pytest.mark.parametrize("kind", ["Nifti1Image", "Nifti2Image"])
def test_colour_nifti_is_refused_by_name(tmp_path, kind):
    pixels = np.zeros((2, 3, 4), [("R", "u1"), ("G", "u1"), ("B", "u1")])
    getattr(pytest.importorskip("nibabel"), kind)(pixels, np.eye(4)).to_filename(tmp_path / "x.nii")
    assert_unreadable(tmp_path / "x.nii", "has the type RGB24")


@pytest.mark.parametrize("kind", ["Nifti1Image", "Nifti2Image"])
def test_scaled_nifti(tmp_path, kind):
    nibabel = pytest.importorskip("nibabel")
    image = getattr(nibabel, kind)(noise((90, 70, 30), "f4"), np.eye(4), dtype="i2")
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"x" * 9999))
    image.to_filename(tmp_path / "x.nii.gz")
    assert_reads(tmp_path / "x.nii.gz", nibabel.load(tmp_path / "x.nii.gz").get_fdata())


@pytest.mark.parametrize("dtype", ["i1", "u1", "<i2", ">i2", "u2", "f2", ">f4", "c8"])
@pytest.mark.parametrize("shape", [(20, 14), (1, 20, 14), (9, 20, 14), (2, 9, 20, 14)])
def test_mrc(tmp_path, dtype, shape):
    mrcfile = pytest.importorskip("mrcfile")
    path = tmp_path / ("x.mrc.gz" if len(shape) == 4 else "x.rec")
    with mrcfile.new(
        path,
        noise(shape, dtype) / 9 if dtype == "f2" else noise(shape, dtype),
        "gzip" if len(shape) == 4 else None,
    ) as file:
        file.set_extended_header(np.arange(40, dtype="u1"))
        file.voxel_size = 1.5, 2, 3
    opened = assert_reads(path, mrcfile.read(path))
    assert (opened.spacing, opened.unit) == ((0, 3, 2, 1.5)[-len(shape) :], "angstrom")


@pytest.mark.parametrize("code", [1, 2, 3, 5, 6, 8, 9, 10, 11, 12, 16])
@pytest.mark.parametrize(
    ("endian", "sorting", "offsets"),
    [("big", 2, [1]), ("little", 1, [1]), ("big", 2, [10, 20]), ("big", 0, [1])],
)
def test_segy(tmp_path, code, endian, sorting, offsets):
    segyio = pytest.importorskip("segyio")
    spec, path = segyio.spec(), tmp_path / "x.SGY"
    spec.format, spec.endian, spec.samples, spec.ext_headers = (
        code,
        endian,
        np.arange(33) * 2,
        code % 2,
    )
    lines = [(i, x, o) for i in range(5) for x in range(7, 10) for o in offsets]
    lines = {0: lines[:-1], 1: sorted(lines, key=lambda line: line[1]), 2: lines}[sorting]
    spec.tracecount = len(lines)
    with segyio.create(path, spec) as file:
        for n, (inline, crossline, offset) in enumerate(lines):
            file.header[n] = {189: inline, 193: crossline, 37: offset}
            file.trace[n] = noise(33, file.dtype, n)
    with segyio.open(path, endian=endian, strict=False) as file:
        opened = assert_reads(path, segyio.cube(file) if sorting else file.trace.raw[:])
    assert (opened.spacing[-1], opened.unit) == (2, "ms")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(tmp_path, save):
    x, path = np.asfortranarray(noise((9, 70, 50), ">f4")), tmp_path / "x.npz"
    save(path, volume=x, angles=x[0, 0], note=np.array("hi"), meta=np.array({}), none=x[:0, 0, 0])
    assert_reads(path, x)
    assert_reads(f"{path}:angles", x[0, 0])
    assert_reads(path, x[:0, 0, 0], "none")
    assert_unreadable(path, "pickled", name="meta")
    with zipfile.ZipFile(path, "a") as file, file.open("../other.npy", "w") as member:
        np.save(member, x + 1)
    assert_unreadable(path, "several arrays", "volume", "../other")
    assert_reads(path, x + 1, "../other")
    assert [file.name for file in tmp_path.iterdir()] == ["x.npz"]


def test_gzip_in_several_members(tmp_path):
    x = noise((9, 70, 50))
    np.save(tmp_path / "x.npy", x)
    whole = (tmp_path / "x.npy").read_bytes()
    (tmp_path / "x.gz").write_bytes(gzip.compress(whole[:999]) + gzip.compress(whole[999:]))
    assert_reads(tmp_path / "x.gz", x)


def test_raw(tmp_path):
    x = noise((9, 70, 50), ">u2")
    (tmp_path / "x").write_bytes(b"head!" + x.tobytes("F"))
    opened = ferry.open(tmp_path / "x", shape=(9, 70, -1), dtype=">u2", order="F", offset=5)
    np.testing.assert_array_equal(opened[2:4, ::3].numpy(), x[2:4, ::3])
    with pytest.raises(OSError, match="has 63005 bytes of data, but .* takes 63000"):
        ferry.open(tmp_path / "x", shape=x.shape, dtype="u2")
    assert_unreadable(tmp_path / "x", "shape and dtype")


@pytest.mark.parametrize("name", ["x.npz", "x.nii.gz", "x.mrc", "x.sgy"])
def test_they_are_not_written(tmp_path, name):
    with pytest.raises(NotImplementedError, match="only reads"):
        ferry.save(tmp_path / name, np.ones(3))
