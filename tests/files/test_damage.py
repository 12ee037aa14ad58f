"""A file that is cut or damaged is refused, or still gives its values: never others."""

import struct

import h5py
import numpy as np
import pytest
import scipy.io

import ferry
from support.binding import assert_refused
from support.files import noise
from support.programs import octave

X = noise((5, 40, 30)) % 999


def tiff(**options):
    return lambda path: pytest.importorskip("tifffile").imwrite(path, X, **options)


def hdf5(**options):
    def write(path):
        with h5py.File(path, "w") as file:
            file.create_dataset("x", data=X, **options)

    return write


def nifti(path):
    pytest.importorskip("nibabel").Nifti1Image(X, np.eye(4)).to_filename(path)


def by_octave(form):
    def write(path):
        scipy.io.savemat(path, {"x": X})
        octave(f"load {path.name}; save {form} {path.name} x", path.parent)

    return write


def zarr_chunk(**options):
    def write(path):
        pytest.importorskip("zarr").create_array(path, data=X, **options)
        return path / "c/0/0/0"

    return write


def ferrys_zarr(path):
    ferry.save(path, X)
    return path / "c/0/0/0"


PLAIN = {
    "shaped.tif": tiff(),
    "pages.tif": tiff(metadata=None, compression="lzma"),
    "imagej.tif": tiff(imagej=True),
    "one-directory.tif": tiff(imagej=True, truncate=True),
    "ome.tif": tiff(ome=True, tile=(16, 16)),
    "ferrys.tif": lambda path: ferry.save(path, X),
    "x.h5": hdf5(),
    "x.nii": nifti,
    "x.mrc": lambda path: pytest.importorskip("mrcfile").write(path, X),
    "text.mat": by_octave("-text"),
    "binary.mat": by_octave("-binary"),
    "plain.zarr": zarr_chunk(compressors=None),
    "shards.zarr": zarr_chunk(chunks=(1, 40, 30), shards=X.shape),
}
WITH_CHECKSUMS = {
    "zlib.tif": tiff(compression="zlib"),
    "gzip.h5": hdf5(compression="gzip", chunks=(1, 40, 30)),
    "fletcher.h5": hdf5(fletcher32=True, chunks=(1, 40, 30)),
    "x.nii.gz": nifti,
    "x.npz": lambda path: np.savez(path, x=X),
    "zip.mat": by_octave("-zip"),
    "ferrys.zarr": ferrys_zarr,
}


def is_refused(path):
    try:
        found = ferry.open(path).numpy()
    except (OSError, ValueError) as error:
        assert path.name in str(error) and "\n" not in str(error)
        return True
    np.testing.assert_array_equal(found, X)
    return False


@pytest.mark.parametrize("name", PLAIN | WITH_CHECKSUMS)
def test_a_file_that_is_cut(tmp_path, capfd, name):
    file = (PLAIN | WITH_CHECKSUMS)[name](tmp_path / name) or tmp_path / name
    whole, refusals = file.read_bytes(), []
    capfd.readouterr()
    assert not is_refused(tmp_path / name)
    for length in [*range(0, len(whole), 211), *range(len(whole) - 900, len(whole), 13)]:
        file.write_bytes(whole[:length])
        refusals.append(is_refused(tmp_path / name))
    assert np.mean(refusals) > 0.8 and capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", WITH_CHECKSUMS)
def test_a_bit_that_has_flipped(tmp_path, name):
    file = WITH_CHECKSUMS[name](tmp_path / name) or tmp_path / name
    whole = file.read_bytes()
    for at in range(len(whole) - 1100, len(whole) - 300, 97):
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        assert is_refused(tmp_path / name)


def claim_in_tiff(path):
    tiff(compression="zlib", metadata=None)(path)
    with pytest.importorskip("tifffile").TiffFile(path, mode="r+") as file:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            file.pages[0].tags[tag].overwrite(2**23)


def claim_in_hdf5(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", (10**5,) * 3, "u2", chunks=True)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("x.tif", claim_in_tiff),
        (
            "x.tiff",
            lambda path: tiff(metadata=None, description="ImageJ=1\nimages=2000000000")(path),
        ),
        ("x.h5", claim_in_hdf5),
        (
            "x.mrc",
            lambda path: path.write_bytes(struct.pack("<4i", *[30000] * 3, 2).ljust(2048, b"\0")),
        ),
        (
            "x.mat",
            lambda path: path.write_text(
                "# name: x\n# type: matrix\n# ndims: 3\n 30000 30000 30000\n 1\n"
            ),
        ),
    ],
)
def test_a_header_that_claims_too_much(command, tmp_path, name, write):
    write(tmp_path / name)
    assert_refused(command("convert", name, "out.zarr"), name)
    assert [file.name for file in tmp_path.iterdir()] == [name]
