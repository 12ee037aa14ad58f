"""Files in the page cache, beside tifffile, h5py, zarr and CuPy.

    files.py [upload] [compressed] [filter] [sinograms]

The output has the columns of ferry_bench's. The files lie in TMPDIR, and take up to three times
FERRY_BENCH_MIB, which is 4096 by default.
"""

import functools
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import tifffile

import ferry
from timing import SEED, THREADS, best_seconds, check, has, report, seconds, summarise, uses_gpu

BYTES = int(os.environ.get("FERRY_BENCH_MIB", 4096)) << 20
COMMAND = Path(ferry.__file__).parents[2] / "bin" / "ferry"
CUPY_JOB = """
import sys, time, cupy, numpy, {module}
from cupyx.scipy import ndimage
_, scan, result = sys.argv
start = time.perf_counter()
smooth = ndimage.gaussian_filter(cupy.asarray({read}), 2).get()
{write}
print(time.perf_counter() - start)
"""
# For each ending: the module, and how a script reads and writes with it.
SCRIPTS = {
    ".tif": ("tifffile", "tifffile.imread(scan)", "tifffile.imwrite(result, smooth)"),
    ".h5": (
        "h5py",
        "h5py.File(scan)['data'][()]",
        "with h5py.File(result, 'w') as file: file['data'] = smooth",
    ),
    ".npy": ("numpy", "numpy.load(scan)", "numpy.save(result, smooth)"),
    ".zarr": ("zarr", "zarr.open_array(scan)[:]", "zarr.create_array(result, data=smooth)"),
}

# A file's name, what writes it, and what reads it best.
Kind = tuple[str, Callable[[Path, Any], object], Callable[[Path], Any]]


def counts(size: int, plane: tuple[int, int]) -> Any:
    """A ramp with noise of six bits, which compresses to about half, as a camera's frames do."""
    shape = max(size // (2 * plane[0] * plane[1]), 1), *plane
    noise = np.random.default_rng(SEED).integers(0, 64, (3, *plane), np.uint16)
    x = np.empty(shape, np.uint16)
    formula = "a + (b + index(0) * c) % 64 + index(1) + index(2)"
    ferry.compute(formula, a=noise[:1], b=noise[1:2], c=noise[2:], out=x, place="cpu")
    return x


def draw_plane(draw: random.Random) -> tuple[int, int]:
    return round(2 ** draw.uniform(8, 11.3)), round(2 ** draw.uniform(8, 11.3))


def tiff(name: str, **options: Any) -> Kind:
    write = functools.partial(tifffile.imwrite, maxworkers=THREADS, **options)
    return f"{name}.tif", write, functools.partial(tifffile.imread, maxworkers=THREADS)


def hdf5(name: str, **options: Any) -> Kind:
    def write(path: Path, x: Any) -> None:
        own = options | {"chunks": (1, *x.shape[1:])} if name.startswith("planes") else options
        with h5py.File(path, "w") as file:
            file.create_dataset("data", data=x, **own)

    def read(path: Path) -> Any:
        with h5py.File(path) as file:
            return file["data"][()]

    return f"{name}.h5", write, read


def zarr_kinds() -> Iterator[Kind]:
    import zarr

    zarr.config.set({"async.concurrency": 2 * THREADS})
    cube, blosc = (32, 128, 128), zarr.codecs.BloscCodec(cname="lz4", shuffle="bitshuffle")
    kinds: dict[str, dict[str, Any]] = {
        "zstd": {},
        "blosc": {"chunks": cube, "compressors": blosc},
        "gzip": {"chunks": cube, "compressors": zarr.codecs.GzipCodec(level=1)},
        "shards": {"chunks": (16, 64, 64), "shards": (32, 512, 512)},
    }
    for name, options in kinds.items():

        def write(path: Path, x: Any, options: dict[str, Any] = options) -> None:
            zarr.create_array(path, shape=x.shape, dtype=x.dtype, **options)[:] = x

        yield f"{name}.zarr", write, lambda path: np.asarray(zarr.open_array(path)[:])


def remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink()


def upload(folder: Path, x: Any, kinds: list[Kind], suite: str) -> None:
    import cupy

    pinned = ferry.empty(x.shape, x.dtype, place="pinned")
    wanted = ferry.empty(x.shape, x.dtype)
    link = seconds(functools.partial(ferry.copy, wanted, pinned))
    ferry.copy(wanted, x)

    def ours(path: Path) -> Any:
        return ferry.asarray(ferry.open(path), "float32")

    def theirs(read: Callable[[Path], Any], path: Path) -> None:
        cupy.asarray(read(path)).astype("float32")
        cupy.cuda.Device().synchronize()

    for name, write, read in kinds:
        write(path := folder / name, x)
        check(ferry.compute("all(a == b)", a=ours(path), b=wanted), name)
        own, case = seconds(functools.partial(ours, path)), f"{name} {x.shape}"
        report(f"{suite}, link", own, link, case, "the link")
        report(suite, own, best_seconds(functools.partial(theirs, read, path)), case, "with CuPy")
        remove(path)


def run_uploads(folder: Path) -> None:
    kinds: list[Kind] = [tiff("plain"), hdf5("plain"), ("plain.npy", np.save, np.load)]
    upload(folder, counts(BYTES, (2048, 2048)), kinds, "upload")
    draw = random.Random(SEED)
    kinds += [tiff("big-endian", imagej=True, byteorder=">"), tiff("strips", rowsperstrip=8)]
    kinds += [tiff("tiles", tile=(256, 256)), hdf5("planes"), hdf5("chunks", chunks=True)]
    for kind in kinds:
        upload(folder, counts(BYTES // 4, draw_plane(draw)), [kind], "drawn upload")


def run_compressed(folder: Path) -> None:
    kinds = [hdf5("gzip", compression="gzip", compression_opts=1, shuffle=True)]
    kinds += [hdf5("planes-lzf", compression="lzf", shuffle=True)]
    if has("imagecodecs"):
        kinds += [
            tiff("deflate", compression="zlib", predictor=True),
            tiff("lzw", compression="lzw"),
        ]
        kinds += [tiff("zstd-tiles", compression="zstd", tile=(256, 256))]
        kinds += [tiff("short-strips", compression="zlib", rowsperstrip=2)]
    kinds += zarr_kinds() if has("zarr") else ()
    draw = random.Random(SEED)
    for name, write, read in kinds:
        write(path := folder / name, x := counts(BYTES // 16, draw_plane(draw)))

        def ours(path: Path = path) -> Any:
            return ferry.open(path).numpy()

        check(np.array_equal(ours(), x), name)
        other = best_seconds(functools.partial(read, path))
        report("compressed", seconds(ours), other, f"{name} {x.shape}", "its own library")
        remove(path)


def run_program(*words: object, **environment: str) -> tuple[float, str]:
    start = time.perf_counter()
    printed = subprocess.check_output(
        list(map(str, words)), env=os.environ | environment, text=True
    )
    return time.perf_counter() - start, printed


def filter_file(scan: Path, x: Any, suite: str, turns: int) -> None:
    """Each is timed as a whole process. Earlier turns fill the caches of kernels."""
    own_result, other_result = scan.with_stem("ours"), scan.with_stem("theirs")
    module, read, write = SCRIPTS[scan.suffix]
    script = CUPY_JOB.format(module=module, read=read, write=write)
    ferry.save(scan, x)
    for turn in range(2):
        if turn:
            remove(own_result)
        own, _ = run_program(COMMAND, "filter", scan, own_result, "--gaussian", 2, "--quiet")
    for turn in range(turns):
        if turn:
            remove(other_result)
        other, job = run_program(sys.executable, "-c", script, scan, other_result)
    # CuPy truncates after each axis.
    worst = ferry.compute("max(abs(a - b))", a=ferry.open(own_result), b=ferry.open(other_result))
    check(int(worst) <= 3, case := f"{scan.suffix} {x.shape}")
    report(suite, own, other, case, "Python with CuPy")
    report(f"{suite}, no imports", own, float(job), case, "the same without its imports")
    for path in (scan, own_result, other_result):
        remove(path)


def run_filter(folder: Path) -> None:
    filter_file(folder / "in.tif", counts(BYTES, (2048, 2048)), "filter", turns=2)
    draw = random.Random(SEED)
    for ending in 2 * [ending for ending, script in SCRIPTS.items() if has(script[0])]:
        filter_file(
            folder / f"in{ending}", counts(BYTES, draw_plane(draw)), "drawn filter", turns=1
        )


def peak_mebibytes(*words: object, **environment: str) -> tuple[float, float]:
    """A child's peak counts that of its parent, so a new interpreter stands between."""
    script = (
        "import os, sys, time; start = time.perf_counter();"
        "_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0);"
        "print(time.perf_counter() - start, usage.ru_maxrss / 1024); sys.exit(status > 0)"
    )
    took, peak = run_program(sys.executable, "-ISc", script, *words, **environment)[1].split()[-2:]
    return float(took), float(peak)


def run_sinograms(folder: Path) -> None:
    draw = random.Random(SEED)
    for ending in 2 * list(SCRIPTS):
        scan, sinograms, times = folder / f"in{ending}", folder / f"out{ending}", []
        rows, columns = draw_plane(draw)
        for share in (0.1, 1):
            plane = round(rows * share ** (1 / 3)), round(columns * share ** (1 / 3))
            ferry.save(scan, x := counts(round(BYTES * share), plane))
            limit = max(x.nbytes // 10 >> 20, 1)
            job = COMMAND, "convert", scan, sinograms, "--permute", "1,0,2", "--quiet"
            took, peak = peak_mebibytes(*job, FERRY_MEMORY_MIB=str(limit))
            idle = peak_mebibytes(COMMAND, "info", scan)[1]
            print(f"# {ending} {x.shape}: {took:.2f} s, {peak:.0f} of {limit} MiB; idle {idle:.0f}")
            check(
                ferry.compute("all(a == b)", a=ferry.open(sinograms), b=x.transpose(1, 0, 2)),
                ending,
            )
            times.append(took / x.nbytes * BYTES)
            remove(scan)
            remove(sinograms)
        report(
            "sinograms",
            times[1],
            times[0],
            f"{ending} {x.shape}",
            "ten files of a tenth of the size",
        )


def main(names: list[str]) -> None:
    suites = {
        "upload": run_uploads,
        "compressed": run_compressed,
        "filter": run_filter,
        "sinograms": run_sinograms,
    }
    if not set(names) <= set(suites):
        sys.exit(__doc__)
    for name in names or suites:
        if name in ("compressed", "sinograms") or uses_gpu("cupy"):
            with tempfile.TemporaryDirectory() as folder:
                suites[name](Path(folder))
    summarise()


if __name__ == "__main__":
    main(sys.argv[1:])
