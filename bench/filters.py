"""Filters and resampling beside cupyx.scipy on the GPU, and beside SciPy on the CPU.

Usage: filters.py [gpu] [fft] [other] [cpu] [cpu-other] [cpu-drawn]. With no argument it runs all
that it can. The output has the columns of ferry_bench's, and FERRY_BENCH_SEED draws other cases.
Every call makes its result, and is timed until that is complete.
"""

import functools
import os
import random
import sys
import time
from typing import Any

import numpy as np

import ferry
from filter_cases import (
    Case,
    Shape,
    draw_volumes,
    drawn_cases,
    other_cases,
    usual_cases,
    weights_of,
)
from timing import SEED, THREADS, Action, check, has, report, seconds, summarise, uses_gpu

SUITES = ["gpu", "fft", "other", "cpu", "cpu-other", "cpu-drawn"]


def noise(xp: Any, shape: Shape, order: str, dtype: str) -> Any:
    return (200 * xp.random.default_rng(SEED).random(shape, xp.float32)).astype(dtype, order=order)


def check_close(xp: Any, ours: Any, theirs: Any, name: str) -> None:
    """Peers truncate integers after each axis, and CuPy's single-precision indices miss bounds."""
    tolerance = 0.1 if theirs.dtype.kind == "f" else theirs.ndim + 0.5
    wrong = ~(xp.abs(xp.asarray(ours).astype(xp.float32) - theirs) <= tolerance)
    check(wrong.mean() <= (0 if "filter" in name or "corr" in name else 1e-3), name)


def on_gpu(suite: str, name: str, ours: Action, theirs: Action, peer: str = "CuPy") -> None:
    import cupy

    check_close(cupy, ours(), theirs(), name)
    wait = cupy.cuda.Device().synchronize
    report(suite, seconds(ours, wait), seconds(theirs, wait), name, peer)


def name_of(case: Case, x: Any) -> str:
    return (
        f"{case.function} {case.label}, {x.dtype} {x.shape} {'C' if x.flags.c_contiguous else 'F'}"
    )


def run_on_gpu(case: Case, x: Any) -> None:
    import cupy
    from cupyx.scipy import ndimage

    ours, theirs = (
        functools.partial(case, ferry.ndimage, x),
        functools.partial(case, ndimage, x, cupy),
    )
    on_gpu(case.suite, name_of(case, x), ours, theirs)


def richardson_lucy(x: Any, psf: Any, mode: str) -> Any:
    """Ferry's steps by hand: real transforms at fast sizes, with the PSF's made once."""
    import cupy
    from cupyx.scipy import fft

    margins = [n // 2 for n in psf.shape]
    size = [fft.next_fast_len(n + 2 * m, True) for n, m in zip(x.shape, margins, strict=True)]
    centred = cupy.zeros(size, cupy.float32)
    centred[tuple(map(slice, psf.shape))] = psf
    spectrum = fft.rfftn(cupy.roll(centred, [-m for m in margins], range(x.ndim)))
    mirrored = spectrum.conj()
    starts = [0] * x.ndim if mode == "constant" else margins
    inside = tuple(slice(m, m + n) for n, m in zip(x.shape, starts, strict=True))

    def blur(values: Any, factor: Any) -> Any:
        if mode != "constant":
            values = cupy.pad(values, [(m, m) for m in margins], mode)
        return fft.irfftn(fft.rfftn(values, size) * factor, size)[inside]

    estimate = x.copy()
    for _ in range(10):
        estimate *= blur(x / blur(estimate, spectrum), mirrored)
    return estimate


def run_ffts(draw: random.Random) -> None:
    import cupy
    from cupyx.scipy import signal

    weights = weights_of(draw, (33, 33, 33))
    on_device = cupy.asarray(weights)
    for shape, order in draw_volumes(draw, 512, 6):
        x = noise(cupy, shape, order, "float32")
        ours = functools.partial(ferry.ndimage.convolve, x, weights, mode="constant")
        theirs = functools.partial(signal.fftconvolve, x, on_device, "same")
        on_gpu("33 x 33 x 33", f"correlation by FFT, {shape} {order}", ours, theirs, "fftconvolve")
        x = x[: len(x) // 2].copy(order)
        for mode in ("constant", "symmetric"):
            ours = functools.partial(ferry.deconvolve, x, weights, mode=mode)
            theirs = functools.partial(richardson_lucy, x, on_device, mode)
            on_gpu(
                f"deconvolve {mode}", f"filter of {x.shape} {order}", ours, theirs, "CuPy by hand"
            )
        cupy.fft.config.get_plan_cache().clear()


def run_on_cpu(case: Case, x: Any) -> None:
    from scipy import ndimage

    start = time.perf_counter()
    theirs = case(ndimage, x)
    other = time.perf_counter() - start
    # A short call is timed warm, as Ferry's is.
    if other < 0.1:
        other = seconds(functools.partial(case, ndimage, x))
    check_close(np, case(ferry.ndimage, x), theirs, name_of(case, x))
    own = seconds(functools.partial(case, ferry.ndimage, x))
    report(f"cpu {case.suite}", own, other, f"{name_of(case, x)}, {THREADS} threads", "SciPy")


def main(suites: list[str]) -> None:
    if not set(suites) <= set(SUITES):
        sys.exit(__doc__)
    if {"gpu", "fft", "other"} & set(suites) and uses_gpu("cupy"):
        import cupy

        draw = random.Random(SEED)
        for shape, order in draw_volumes(draw, 512, 5) if "gpu" in suites else ():
            x = noise(cupy, shape, order, "float32")
            for case in usual_cases(draw, shape):
                run_on_gpu(case, x)
        if "fft" in suites:
            run_ffts(random.Random(SEED))
        for shape, dtype, case in other_cases(random.Random(SEED)) if "other" in suites else ():
            run_on_gpu(case, noise(cupy, shape, "C", dtype))
    os.environ["FERRY_DEVICE"] = "cpu"
    if "cpu" in suites and has("scipy"):
        draw = random.Random(SEED)
        for i, (shape, order) in enumerate(draw_volumes(draw, 144, 3)):
            for case in usual_cases(draw, shape):
                run_on_cpu(case, noise(np, shape, order, "uint16" if i else "float32"))
    if "cpu-other" in suites and has("scipy"):
        for shape, dtype, case in other_cases(random.Random(SEED)):
            run_on_cpu(case, noise(np, (shape[0] // 8, *shape[1:]), "C", dtype))
    if "cpu-drawn" in suites and has("scipy"):
        for shape, order, dtype, case in drawn_cases(random.Random(SEED), 30):
            run_on_cpu(case, noise(np, shape, order, dtype))
    summarise()


if __name__ == "__main__":
    main(sys.argv[1:] or SUITES)
