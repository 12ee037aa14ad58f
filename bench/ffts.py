"""FFTs beside PyTorch and CuPy on the GPU, and beside SciPy on the CPU.

Usage: ffts.py [gpu] [volumes] [cpu] [lengths]. With no argument it runs all that it can. The output
has the columns of ferry_bench's, and FERRY_BENCH_SEED draws other cases. The peers choose the
layout of their results, while Ferry writes the one that the case names.
"""

import functools
import random
import statistics
import sys
import time
from typing import Any

import numpy as np

import ferry
from fft_cases import Case, draw_cases, volume_cases
from timing import (
    LEGACY_STREAM,
    SEED,
    THREADS,
    Action,
    check,
    gpu_seconds,
    has,
    print_kernels,
    report,
    summarise,
    uses_gpu,
)

MIB = 1 << 20
PROFILED_BELOW = 0.9


def floating_type(case: Case) -> str:
    """What a peer must first convert to, or it would choose its own precision."""
    return case.working_type("complex" not in case.dtype)


def check_close(xp: Any, ours: Any, theirs: Any, case: Case) -> None:
    error = xp.linalg.norm((ours - theirs).ravel()) / xp.linalg.norm(theirs.ravel())
    check(error < (1e-13 if case.is_double else 5e-6), f"{case}: {error}")


def peers_on_gpu(case: Case, src: Any) -> dict[str, Action]:
    import cupy
    import torch

    tensor, dtype = torch.from_dlpack(src), floating_type(case)
    in_torch, in_cupy = getattr(torch.fft, case.kind), getattr(cupy.fft, case.kind)
    return {
        "PyTorch": lambda: in_torch(tensor.to(getattr(torch, dtype)), case.s, case.axes),
        "CuPy": lambda: in_cupy(src.astype(dtype, copy=False), case.s, case.axes),
    }


def with_real_ends(case: Case, src: Any) -> Any:
    """cuFFT's inverse real transform is defined only where the ends of the spectrum give reals."""
    last, n = case.axes[-1], case.size[case.axes[-1]]
    for end in (0, n // 2) if case.kind == "irfftn" else ():
        src[(slice(None),) * last + (slice(end, end + 1),)] = 0
    return src


def run_on_gpu(suite: str, case: Case) -> None:
    import cupy
    import torch

    src = with_real_ends(case, case.source(cupy))
    out = cupy.full(case.out_shape, cupy.nan, case.out_dtype, case.out_order)
    x, options = ferry.asarray(src), {"s": case.s, "axes": case.axes, "out": ferry.asarray(out)}
    ours = functools.partial(getattr(ferry.fft, case.kind), x, **options, stream=LEGACY_STREAM)
    own = gpu_seconds(ours)
    peers = peers_on_gpu(case, src)
    check_close(cupy, out, cupy.from_dlpack(peers["PyTorch"]()), case)
    other, peer = min((gpu_seconds(action), name) for name, action in peers.items())
    plan = ferry.fft.explain(x, case.kind, **options)  # type: ignore[arg-type]
    report(
        suite if case.is_plain else f"{suite}, padded or converted",
        own,
        other,
        case,
        f"{peer}; {plan}",
    )
    if other / own < PROFILED_BELOW:
        print_kernels("Ferry", ours)
        print_kernels(peer, peers[peer])
    ferry.wait()
    cupy.fft.config.get_plan_cache().clear()
    cupy.get_default_memory_pool().free_all_blocks()
    torch.cuda.empty_cache()


def first_call(action: Action) -> tuple[float, Any]:
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def run_on_cpu(case: Case) -> None:
    """The mean of three calls, of which the first plans. Both sides allocate their results."""
    import scipy.fft

    src = case.source(np)

    def ours() -> Any:
        out = np.empty(case.out_shape, case.out_dtype, case.out_order)  # type: ignore[call-overload]
        getattr(ferry.fft, case.kind)(src, case.s, case.axes, out=out, place="cpu")
        return out

    def theirs() -> Any:
        values = src.astype(floating_type(case), copy=False)
        return getattr(scipy.fft, case.kind)(values, case.s, case.axes, workers=THREADS)

    times, results = {ours: 0.0, theirs: 0.0}, {}
    for action in [ours, theirs] * 3:
        took, results[action] = first_call(action)
        times[action] += took / 3
    check_close(np, results[ours], results[theirs], case)
    plan = ferry.fft.explain(src, case.kind, case.s, case.axes, None, results[ours], place="cpu")  # type: ignore[arg-type]
    report("cpu", times[ours], times[theirs], case, f"SciPy; {plan}")


def run_new_lengths() -> None:
    """Small transforms, each of a length that neither side has planned."""
    import scipy.fft

    draw = random.Random(SEED)
    lengths = draw.sample(range(16, 4000), 600)
    for turn, rows in enumerate((1, 8, 64)):
        times = []
        for n in lengths[turn::3]:
            src = np.random.default_rng(n).random((rows, 2 * n), np.float32).view(np.complex64)
            own, ours = first_call(functools.partial(ferry.fft.fftn, src, axes=[1], place="cpu"))
            other, theirs = first_call(functools.partial(scipy.fft.fft, src, workers=THREADS))
            check(np.linalg.norm(ours.numpy() - theirs) < 5e-6 * np.linalg.norm(theirs), n)
            times.append((own, other))
        own, other = map(statistics.fmean, zip(*times, strict=True))
        report("lengths", own, other, f"200 lengths, in {rows} rows of complex64", "SciPy")


def main(suites: list[str]) -> None:
    if not set(suites) <= {"gpu", "volumes", "cpu", "lengths"}:
        sys.exit(__doc__)
    if "gpu" in suites and uses_gpu("cupy", "torch"):
        for case in draw_cases(SEED, 32 * MIB, 1024 * MIB):
            run_on_gpu("gpu", case)
    if "volumes" in suites and uses_gpu("cupy", "torch"):
        for case in volume_cases():
            run_on_gpu("volumes", case)
    if "cpu" in suites and has("scipy"):
        for case in draw_cases(SEED, MIB, 64 * MIB):
            run_on_cpu(case)
    if "lengths" in suites and has("scipy"):
        run_new_lengths()
    summarise()


if __name__ == "__main__":
    main(sys.argv[1:] or ["gpu", "volumes", "cpu", "lengths"])
