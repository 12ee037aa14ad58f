"""Writes small files of each kind into a folder, for the fuzzer in file.c to start from."""

import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

import mrcfile
import nibabel
import numpy as np
import scipy.io
import segyio
import tifffile
import zarr

X = np.arange(5 * 6 * 7, dtype="u2").reshape(5, 6, 7)
OCTAVE = """a = single([1 2i; 3 4]); b = int8(ones(2, 1, 2)); r = 1:3; f = @(x) x + r; e = eye(2);
    s.t(2).c = {'text', sparse(e), true}; save -text text.mat; save -binary binary.mat"""


def write_files(folder):
    np.save(folder / "x.npy", X)
    np.savez(folder / "x.npz", a=X, b=X[0])
    nested = {"s": {"z": X[0] * 1j}, "c": np.array([X[0], "text"], object)}
    scipy.io.savemat(folder / "5.mat", nested)
    scipy.io.savemat(folder / "7.mat", nested, do_compression=True)
    scipy.io.savemat(folder / "4.mat", {"a": X[0], "b": X[1] * 1j}, format="4")
    subprocess.run(["octave-cli", "--no-history", "--eval", OCTAVE], cwd=folder, check=True)
    nibabel.Nifti1Image(X / 7, np.eye(4), dtype="i2").to_filename(folder / "1.nii")
    nibabel.Nifti2Image(X, np.eye(4)).to_filename(folder / "2.nii")
    (folder / "x.gz").write_bytes(gzip.compress((folder / "1.nii").read_bytes()))
    mrcfile.write(folder / "x.mrc", X)
    segyio.tools.from_array(folder / "x.sgy", X[:2, :2].astype("f4"))
    tifffile.imwrite(folder / "shaped.tif", X > 99, bigtiff=True, rowsperstrip=4)
    tifffile.imwrite(folder / "imagej.tif", X, imagej=True, truncate=True, metadata={"spacing": 2})
    tifffile.imwrite(folder / "ome.tif", X[:2], ome=True, compression="zlib", predictor=True)
    tifffile.imwrite(folder / "tiles.tif", X[0] / 7, tile=(16, 16), compression="zstd", predictor=3)
    keys = {"name": "default", "separator": "."}
    zarr.create_array(folder / "2.zarr", data=X[0], zarr_format=2, order="F")
    zarr.create_array(
        folder / "3.zarr", data=X[0], chunks=(3, 4), shards=(6, 8), chunk_key_encoding=keys
    )


def seed_of(path):
    if path.is_file():
        return bytes([{".mrc": 1, ".sgy": 2}.get(path.suffix, 0)]) + path.read_bytes()
    first, metadata, chunk = (
        (3, ".zarray", "0.0") if path.stem == "2" else (4, "zarr.json", "c.0.0")
    )
    return bytes([first]) + (path / metadata).read_bytes() + b"\0" + (path / chunk).read_bytes()


with tempfile.TemporaryDirectory() as temporary:
    write_files(Path(temporary))
    Path(sys.argv[1]).mkdir(exist_ok=True)
    for file in Path(temporary).iterdir():
        Path(sys.argv[1], file.name).write_bytes(seed_of(file))
