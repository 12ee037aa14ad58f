"""Whole jobs from a uint16 NumPy array to a new one, beside the same in CuPy.

The output has the columns of ferry_bench's.
"""

import functools
import random
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

import ferry
from filter_cases import Shape, draw_volumes, rotation
from timing import SEED, THREADS, Action, check, report, seconds, summarise, uses_gpu

SIGMA, HALO, SLAB = 2, 8, 64


def noise(shape: Shape, order: Any = "C") -> Any:
    import cupy

    x = np.empty(shape, np.uint16, order)
    ferry.copy(x, cupy.random.default_rng(SEED).integers(0, 4000, shape, cupy.uint16))
    return x


def filled(array: Any) -> Any:
    ferry.copy(array, 1)
    return array


def compare(suite: str, name: str, ours: Action, peers: dict[str, Action]) -> float:
    """Returns Ferry's time."""
    own, result = seconds(ours), ours()
    for peer, theirs in peers.items():
        # CuPy truncates after each axis, and its single-precision indices miss some bounds.
        wrong = ferry.compute("mean(abs(a - b) > 3)", a=result, b=theirs(), place="cpu")
        check(float(wrong) < 1e-3, name)
        report(suite, own, seconds(theirs), name, peer)
    return own


def slabs_of(x: Any) -> list[tuple[slice, slice, slice]]:
    """For each slab: what is read, what of that is kept, and where it goes."""
    slabs = []
    for start in range(0, len(x), SLAB):
        low, end = max(start - HALO, 0), min(start + SLAB, len(x))
        slabs.append((slice(low, end + HALO), slice(start - low, end - low), slice(start, end)))
    return slabs


def smooth_in_slabs(x: Any) -> Any:
    import cupy
    from cupyx.scipy import ndimage

    out = np.empty_like(x)
    for read, kept, written in slabs_of(x):
        ndimage.gaussian_filter(cupy.asarray(x[read]), SIGMA)[kept].get(out=out[written])
    return out


def smooth_pinned(x: Any, out: Any, streams: list[Any]) -> Any:
    """Both arrays are pinned beforehand, which is not timed."""
    import cupy
    from cupyx.scipy import ndimage

    for i, (read, kept, written) in enumerate(slabs_of(x)):
        with streams[i % 2]:
            slab = cupy.empty(x[read].shape, x.dtype)
            slab.set(x[read], streams[i % 2])
            ndimage.gaussian_filter(slab, SIGMA)[kept].get(out=out[written], blocking=False)
    cupy.cuda.Device().synchronize()
    return out


def smooth_staged(x: Any, buffers: list[Any], streams: list[Any]) -> Any:
    """Each stream has a thread and two pinned buffers, which other threads fill and empty."""
    import cupy
    from cupyx.scipy import ndimage

    out = np.empty_like(x)

    def copy(dst: Any, src: Any) -> None:
        list(copiers.map(np.copyto, np.array_split(dst, THREADS), np.array_split(src, THREADS)))

    def take_turns(turn: int) -> None:
        for read, kept, written in slabs_of(x)[turn::2]:
            up, down = buffers[turn][: len(x[read])], buffers[2 + turn][: len(out[written])]
            copy(up, x[read])
            with streams[turn]:
                slab = cupy.empty(up.shape, x.dtype)
                slab.set(up, streams[turn])
                ndimage.gaussian_filter(slab, SIGMA)[kept].get(out=down)
            copy(out[written], down)

    with ThreadPoolExecutor(THREADS) as copiers, ThreadPoolExecutor(2) as drivers:
        list(drivers.map(take_turns, range(2)))
    return out


def run_gaussian() -> None:
    import cupy
    import cupyx

    x = noise((1024, 1024, 1024))
    pinned, out = (cupyx.empty_like_pinned(x) for _ in range(2))
    ferry.copy(pinned, x)
    streams = [cupy.cuda.Stream(non_blocking=True) for _ in range(2)]
    name = f"gaussian_filter sigma {SIGMA}, {x.shape}"
    ours = functools.partial(ferry.ndimage.gaussian_filter, x, SIGMA)
    buffers = [cupyx.empty_like_pinned(x[: SLAB + 2 * HALO]) for _ in range(4)]
    peers: dict[str, Action] = {
        "CuPy in slabs": functools.partial(smooth_in_slabs, x),
        "CuPy with pinned buffers": functools.partial(smooth_staged, x, buffers, streams),
    }
    own = compare("gaussian", name, ours, peers)
    # No job with a new result can beat this: the system clears each page as it is first written.
    report("new pages", own, seconds(lambda: filled(np.empty_like(x))), name, "a new array filled")
    peers = {"CuPy between pinned arrays": functools.partial(smooth_pinned, pinned, out, streams)}
    compare("gaussian", f"{name}, output=", functools.partial(ours, output=np.empty_like(x)), peers)


def run_affine(suite: str, x: Any, matrix: Any, **options: Any) -> None:
    import cupy
    from cupyx.scipy import ndimage

    def theirs() -> Any:
        return ndimage.affine_transform(cupy.asarray(x), cupy.asarray(matrix), **options).get()

    ours = functools.partial(ferry.ndimage.affine_transform, x, matrix, **options)
    name = f"{x.shape} {'C' if x.flags.c_contiguous else 'F'}, {matrix.round(2).tolist()}"
    compare(suite, name, ours, {"CuPy": theirs})


def main() -> None:
    run_gaussian()
    draw = random.Random(SEED)
    for shape, order in draw_volumes(draw, 512, 3):
        x = noise(shape, order)
        for plane in ((1, 2), draw.choice([(0, 1), (0, 2)]), None):
            matrix, offset = rotation(draw, shape, plane)
            for spline in (1, 3):
                run_affine(f"rotate {spline}", x, matrix, offset=offset, order=spline)
        # Each plane of a light-sheet stack lies a little further along than the last.
        skew = draw.uniform(1, 2)
        matrix = np.array([[1, 0, 0], [0, 1, 0], [-skew, 0, 1]])
        wider = (*shape[:2], shape[2] + round(skew * shape[0]))
        run_affine("deskew", x, matrix, output_shape=wider, order=1)
    summarise()


if __name__ == "__main__" and uses_gpu("cupy"):
    main()
