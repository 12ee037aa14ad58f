"""Ferry beside NumPy and SciPy and, where they are installed, PyTorch, CuPy and JAX on the GPU.

Usage: peers.py CASES.tsv. The output has the columns of ferry_bench's.
"""

import csv
import os
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

import ferry
from timing import LEGACY_STREAM, THREADS, Action, check, compare, has, uses_gpu

Case = tuple[str, tuple[int, ...], tuple[int, ...]]
VOLUME, PADDED, SPECTRUM = (800, 200, 100), (1024, 256, 128), (1024, 256, 65)


def read_cases(path: str) -> Iterator[Case]:
    with open(path) as file:
        for row in csv.DictReader((line for line in file if line[0] != "#"), delimiter="\t"):
            shape, axes = (tuple(map(int, row[key].split(","))) for key in ("c_shape", "c_axes"))
            yield row.get("dtype", "float32"), shape, axes


def permute_on_cpu(dtype: str, shape: tuple[int, ...], axes: tuple[int, ...]) -> None:
    # The longest axis is cut to an eighth, since NumPy takes many seconds over the whole.
    longest = shape.index(max(shape))
    shape = tuple(n // 8 if a == longest else n for a, n in enumerate(shape))
    src = np.random.default_rng(1).integers(0, 256, shape, np.uint8).astype(dtype).transpose(axes)
    ours, theirs = np.zeros(src.shape, dtype), np.zeros(src.shape, dtype)
    name = f"CPU {dtype} {shape} axes {axes}"
    compare(name, lambda: ferry.copy(ours, src), {"NumPy": lambda: np.copyto(theirs, src)})
    check(np.array_equal(ours, theirs))


def transform_on_cpu() -> None:
    import scipy.fft

    src = np.random.default_rng(1).integers(-2048, 2048, VOLUME, np.int32)
    dst = np.zeros(SPECTRUM, np.complex64)

    def single() -> Any:
        return scipy.fft.rfftn(src.astype(np.float32), PADDED, workers=THREADS)

    name = f"CPU padded real FFT, {THREADS} threads"
    compare(
        name,
        lambda: ferry.fft.rfftn(src, PADDED, out=dst, place="cpu"),
        {"SciPy, in single precision": single},
    )
    check(np.linalg.norm(dst - single()) < 1e-5 * np.linalg.norm(dst))


def permute_on_gpu(dtype: str, shape: tuple[int, ...], axes: tuple[int, ...]) -> None:
    import cupy
    import jax
    import torch

    src = cupy.random.default_rng(1).integers(0, 256, shape, cupy.uint8).astype(dtype)
    ours = cupy.zeros(src.transpose(axes).shape, dtype)
    theirs = cupy.empty_like(ours)
    tensor, jax_array = torch.from_dlpack(src), jax.numpy.from_dlpack(src)
    torch.compiler.reset()
    compiled = torch.compile(lambda x: x.permute(axes).contiguous(), dynamic=False)
    jitted = jax.jit(lambda x: x.transpose(axes))
    peers: dict[str, Action] = {
        "PyTorch": lambda: tensor.permute(axes).contiguous(),
        "torch.compile": lambda: compiled(tensor),
        "JAX jit": lambda: jitted(jax_array),
        "CuPy": lambda: cupy.copyto(theirs, src.transpose(axes)),
    }
    views = ferry.asarray(ours), ferry.asarray(src).transpose(axes)
    compare(
        f"GPU {dtype} {shape} axes {axes}",
        lambda: ferry.copy(*views, stream=LEGACY_STREAM),
        peers,
        wait=torch.cuda.synchronize,
        batch=10,
    )
    check(cupy.array_equal(ours, theirs))


def transform_on_gpu() -> None:
    import cupy
    import torch

    src = cupy.random.default_rng(1).integers(-2048, 2048, VOLUME, cupy.int32)
    dst, tensor = cupy.zeros(SPECTRUM, cupy.complex64), torch.from_dlpack(src)
    peers: dict[str, Action] = {
        "PyTorch": lambda: torch.fft.rfftn(tensor, PADDED),
        "CuPy": lambda: cupy.fft.rfftn(src.astype(cupy.float32), PADDED, (0, 1, 2)),
    }
    compare(
        "GPU padded real FFT",
        lambda: ferry.fft.rfftn(src, PADDED, out=dst, stream=LEGACY_STREAM),
        peers,
        wait=torch.cuda.synchronize,
        batch=20,
    )
    check(cupy.linalg.norm(dst - peers["CuPy"]()) < 1e-5 * cupy.linalg.norm(dst))


def sample_on_gpu(filter_name: str, points: str) -> None:
    import cupy
    from cupyx.scipy import ndimage

    shape, random = (384, 400, 416), cupy.random.default_rng(1)
    src = random.random(shape, cupy.float32)
    if points == "rotation":
        z, y, x = cupy.indices(shape, cupy.float32)
        where = cupy.stack([0.866 * z + 0.5 * x - 78, y + 0.3, 0.866 * x - 0.5 * z + 124])
    else:
        where = random.random((3, *shape), cupy.float32) * 383
    ours, theirs = cupy.zeros_like(src), cupy.zeros_like(src)
    texture = ferry.Texture(src, filter_name, "edge")
    compare(
        f"GPU sample {shape}, {filter_name}, {points}",
        lambda: texture.sample(where, out=ours, stream=LEGACY_STREAM),
        {"CuPy": lambda: ndimage.map_coordinates(src, where, theirs, order=1, mode="nearest")},
        wait=cupy.cuda.runtime.deviceSynchronize,
        batch=5,
    )
    check(abs(ours - theirs).max() < (1e-5 if filter_name == "linear_exact" else 3 / 256))


def main(path: str) -> None:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    cases = list(read_cases(path))
    if uses_gpu("cupy", "jax", "torch"):
        transform_on_gpu()
        for filter_name in ("linear", "linear_exact"):
            for points in ("rotation", "scattered"):
                sample_on_gpu(filter_name, points)
        for case in cases:
            permute_on_gpu(*case)
    if has("scipy"):
        transform_on_cpu()
    for case in cases:
        permute_on_cpu(*case)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
