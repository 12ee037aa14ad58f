"""Formulas beside a device copy, torch.compile, cupy.fuse, numexpr and NumPy.

Usage: formulas.py [gpu] [peers] [calls] [cpu]. With no argument it runs all that it can. The output
has the columns of ferry_bench's, and FERRY_BENCH_SEED draws other cases.
"""

import functools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import ferry
from formula_cases import Case, draw_cases
from timing import (
    LEGACY_STREAM,
    SEED,
    THREADS,
    Action,
    check,
    gpu_seconds,
    has,
    report,
    seconds,
    summarise,
    uses_gpu,
)

GPU_CASES, CPU_CASES = draw_cases(SEED, 200_000_000), draw_cases(SEED, 50_000_000)
FUNCTIONS = ["sqrt", "where", "clip", "log", "exp", "tanh", "sin", "cos", "abs", "maximum", "conj"]


def in_library(case: Case, xp: Any, cast: Callable[[Any, str], Any]) -> Callable[..., Any]:
    """The formula's elements as Ferry has them: by value, and in at least single precision."""
    names = {name: getattr(xp, name) for name in FUNCTIONS}
    is_whole = case.result.dtype != "float32" and "float" not in case.operands["a"].dtype

    def widen(name: str) -> str:
        dtype = case.operands[name].dtype
        wide = "int32" if is_whole else "float32"
        return f"cast({name}, '{wide}')" if "int" in dtype or dtype == "float16" else name

    arguments, widened = ", ".join(case.operands), ", ".join(map(widen, case.operands))
    text = f"lambda {arguments}: (lambda {arguments}: {case.inner})({widened})"
    function: Callable[..., Any] = eval(text, {**names, "cast": cast})
    return function


def unfused(case: Case, xp: Any, arrays: dict[str, Any], sums_in_double: bool = False) -> Any:
    values = in_library(case, xp, lambda x, dtype: x.astype(dtype))(**arrays)
    if sums_in_double and case.reduction in ("sum", "mean"):
        values = values.astype(float)
    if case.reduction:
        axis = case.axes[0] if case.reduction == "argmax" else case.axes
        values = getattr(values, case.reduction)(axis, keepdims=True)
    return values.astype(case.result.dtype, copy=False)


def prepare(case: Case, xp: Any, stream: int | None) -> tuple[dict[str, Any], Action]:
    """The operands, and Ferry's call, whose result it has checked."""
    generator = xp.random.default_rng(1)
    arrays = {name: operand.make(xp, generator) for name, operand in case.operands.items()}
    out = case.result.make(xp, generator)
    views: dict[str, Any] = {
        name: ferry.asarray(x, copy=False, place=place_of(xp)) for name, x in arrays.items()
    }
    if case.reduction:
        views |= {"axis": case.axes, "keepdims": True}
    dst = ferry.asarray(out, copy=False, place=place_of(xp))
    action = functools.partial(ferry.compute, case.formula, out=dst, stream=stream, **views)
    action()
    tolerance = 2e-3 if out.dtype == "float16" else 1e-4
    check(xp.allclose(out, unfused(case, xp, arrays, True), tolerance, 2e-3), case)
    return arrays, action


def place_of(xp: Any) -> str:
    return "cpu" if xp is np else "cuda"


def copy_seconds(moved_bytes: int) -> float:
    import cupy

    src = cupy.random.default_rng(1).random(moved_bytes // 8, cupy.float32)
    dst = cupy.empty_like(src)
    return gpu_seconds(lambda: dst.data.copy_from_device_async(src.data, src.nbytes))


def compiled_by_torch(case: Case, arrays: dict[str, Any]) -> Action | None:
    import torch

    if any(operand.is_flipped for operand in case.operands.values()):
        return None
    elements = in_library(case, torch, lambda x, dtype: x.to(getattr(torch, dtype)))
    reduction = {"max": "amax", "min": "amin"}.get(case.reduction, case.reduction)
    axis = case.axes[0] if reduction == "argmax" else case.axes

    def whole(*operands: Any) -> Any:
        values = elements(*operands)
        values = getattr(torch, reduction)(values, axis, keepdim=True) if reduction else values
        return values.to(getattr(torch, case.result.dtype))

    torch.compiler.reset()
    tensors = [torch.from_dlpack(array) for array in arrays.values()]
    return functools.partial(torch.compile(whole, dynamic=False), *tensors)


def fused_by_cupy(case: Case, arrays: dict[str, Any]) -> Action:
    import cupy

    elements = in_library(case, cupy, lambda x, dtype: x.astype(dtype))

    def whole(*operands: Any) -> Any:
        if case.reduction:
            return getattr(cupy, case.reduction)(elements(*operands), axis=case.axes)
        return elements(*operands).astype(case.result.dtype)

    return functools.partial(cupy.fuse(whole), *arrays.values())


def best_peer(case: Case, arrays: dict[str, Any]) -> tuple[float, str] | None:
    times = []
    for name, make in (("torch.compile", compiled_by_torch), ("cupy.fuse", fused_by_cupy)):
        try:
            if action := make(case, arrays):
                times.append((gpu_seconds(action), name))
        except Exception as error:  # each has formulas and types that it cannot run
            print(f"# {name} cannot run {case.formula}: {type(error).__name__}")
    return min(times, default=None)


def run_on_gpu(with_peers: bool) -> None:
    import cupy

    for case in GPU_CASES:
        arrays, action = prepare(case, cupy, LEGACY_STREAM)
        own, suite = gpu_seconds(action), "arithmetic" if case.is_arithmetic_bound else case.kind
        report(suite, own, copy_seconds(case.bytes), case, "device copy")
        if with_peers and (peer := best_peer(case, arrays)):
            report("peers", own, peer[0], case, peer[1])
        ferry.wait()
        cupy.get_default_memory_pool().free_all_blocks()


def time_first_calls() -> None:
    """Prints how long each case's first call takes, once CUDA and NVRTC have started."""
    ferry.compute("a", a=ferry.zeros(1, place="cuda"))
    for case in GPU_CASES[::4]:
        arrays: dict[str, Any] = {}
        for name, operand in {**case.operands, "out": case.result}.items():
            parent = ferry.empty([operand.shape[a] for a in operand.order], operand.dtype)
            arrays[name] = parent.transpose(np.argsort(operand.order))
        arrays |= {"axis": case.axes, "keepdims": True} if case.reduction else {}
        start = time.perf_counter()
        ferry.compute(case.formula, stream=LEGACY_STREAM, **arrays)
        print(time.perf_counter() - start)
        ferry.wait()


def run_calls() -> None:
    import cupy

    theirs = cupy.random.default_rng(1).random(100, cupy.float32)
    ours = ferry.asarray(theirs, copy=True)
    for text in ("a + a", "a * 2.5", "-a", "a < a", "a.sum()"):
        function = eval(f"lambda a: {text}")
        check(np.allclose(function(ours).numpy(), function(theirs).get()))
        own, other = (
            seconds(functools.partial(function, x), ferry.wait, 2000) for x in (ours, theirs)
        )
        report("calls", own, other, f"{text} on 100 elements", "CuPy")
    with tempfile.TemporaryDirectory() as cache:
        for name in ("a new formula", "a formula from the disk cache"):
            command, environment = (
                [sys.executable, __file__, "first"],
                {**os.environ, "XDG_CACHE_HOME": cache, "CUDA_CACHE_DISABLE": "1"},
            )
            times = [
                1e3 * float(t) for t in subprocess.check_output(command, env=environment).split()
            ]
            print(f"# {name}: median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms")


def by_numexpr(case: Case, arrays: dict[str, Any]) -> Action | None:
    import numexpr

    if case.reduction in ("mean", "argmax") or 1 < len(case.axes) < len(case.result.shape):
        return None
    axis = f", {case.axes[0]}" if len(case.axes) == 1 else ""
    text = f"{case.reduction}({case.inner}{axis})" if case.reduction else case.inner
    try:
        out = numexpr.evaluate(text, arrays)
    except (TypeError, ValueError, NotImplementedError, SystemError):  # what it cannot run
        return None
    return functools.partial(numexpr.evaluate, text, arrays, out=None if case.reduction else out)


def run_on_cpu() -> None:
    import numexpr

    numexpr.set_num_threads(THREADS)
    for case in CPU_CASES:
        arrays, action = prepare(case, np, None)
        own = seconds(action)
        report(
            "cpu, NumPy", own, seconds(functools.partial(unfused, case, np, arrays)), case, "NumPy"
        )
        if peer := by_numexpr(case, arrays):
            report("cpu, numexpr", own, seconds(peer), case, "numexpr")


def main(suites: list[str]) -> None:
    if suites == ["first"]:
        return time_first_calls()
    if not set(suites) <= {"gpu", "peers", "calls", "cpu"}:
        sys.exit(__doc__)
    has_gpu = uses_gpu("cupy")
    if has_gpu and {"gpu", "peers"} & set(suites):
        run_on_gpu("peers" in suites and has("torch"))
    if has_gpu and "calls" in suites:
        run_calls()
    if "cpu" in suites and has("numexpr"):
        run_on_cpu()
    return summarise()


if __name__ == "__main__":
    main(sys.argv[1:] or ["peers", "calls", "cpu"])
