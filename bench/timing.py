"""Timing and reporting for the Python benchmarks, in the columns of ferry_bench."""

import collections
import importlib.util
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import ferry

Action = Callable[[], Any]
LEGACY_STREAM = 1
SEED = int(os.environ.get("FERRY_BENCH_SEED", 1))
THREADS = int(os.environ.get("FERRY_THREADS", min(len(os.sched_getaffinity(0)), 32)))

results: dict[str, list[tuple[float, str]]] = collections.defaultdict(list)


def report(suite: str, own: float, other: float, name: object, reference: str) -> None:
    results[suite].append((other / own, f"{name}\t{reference}"))
    print(f"{suite}\t{other / own:.3f}\t{own * 1e3:.4f}\t{other * 1e3:.4f}\t{name}\t{reference}")


def summarise() -> None:
    for suite, ratios in results.items():
        median = statistics.median(ratio for ratio, _ in ratios)
        print(f"# {suite}: {len(ratios)} cases, median {median:.3f}, and the worst:")
        for ratio, name in sorted(ratios)[:10]:
            print(f"#   {ratio:.3f}\t{name}")


def has(*modules: str) -> bool:
    missing = [name for name in modules if not importlib.util.find_spec(name)]
    if missing:
        print(f"# not installed, so not compared: {', '.join(missing)}")
    return not missing


def uses_gpu(*peers: str) -> bool:
    return os.environ.get("FERRY_DEVICE") != "cpu" and ferry.gpu_count() > 0 and has(*peers)


def seconds(action: Action, wait: Action = lambda: None, batch: int = 1) -> float:
    """The median of three batches, after one to warm up. Calls in a batch run back to back."""
    times = []
    for _ in range(4):
        start = time.perf_counter()
        for _ in range(batch):
            result = action()
        getattr(result, "block_until_ready", wait)()
        times.append((time.perf_counter() - start) / batch)
    return statistics.median(times[1:])


def best_seconds(action: Action) -> float:
    """Of two runs, for work that takes seconds. The first may also map the result's pages."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def gpu_seconds(action: Action) -> float:
    """By CUDA's events, and behind other work, so that no call's time on the host counts."""
    import cupy

    times, ballast = [], cupy.empty(1 << 30, cupy.uint8)
    action()
    for _ in range(3):
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        for _ in range(6):
            ballast.fill(0)
        start.record()
        for _ in range(8):
            action()
        end.record()
        end.synchronize()
        times.append(cupy.cuda.get_elapsed_time(start, end) / 8e3)
    return float(statistics.median(times))


def compare(name: str, ours: Action, peers: dict[str, Action], **timing: Any) -> None:
    own = seconds(ours, **timing)
    for peer, action in peers.items():
        report("peers", own, seconds(action, **timing), name, peer)


def check(is_right: Any, case: object = "") -> None:
    if not is_right:
        sys.exit(f"Ferry's result is wrong. {case}")


def print_kernels(name: str, action: Action) -> None:
    """Where one call's time goes, by PyTorch's profiler."""
    import torch

    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        action()
        torch.cuda.synchronize()
    kernels = [event for event in profile.events() if event.device_time > 0]
    print(f"#     {name}:", "; ".join(f"{k.name[:48]} {k.device_time:.0f} us" for k in kernels))
