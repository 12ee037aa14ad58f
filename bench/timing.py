"""Timing and reporting for the Python benchmarks, in the columns of ferry_bench."""

import importlib.util
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

Action = Callable[[], Any]


def has(*modules: str) -> bool:
    missing = [name for name in modules if not importlib.util.find_spec(name)]
    if missing:
        print(f"# not installed, so not compared: {', '.join(missing)}")
    return not missing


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


def compare(name: str, ours: Action, peers: dict[str, Action], **timing: Any) -> None:
    own = seconds(ours, **timing)
    for peer, action in peers.items():
        other = seconds(action, **timing)
        print(f"peers\t{other / own:.3f}\t{own * 1e3:.4f}\t{other * 1e3:.4f}\t{name}\t{peer}")


def check(is_right: Any, case: object = "") -> None:
    if not is_right:
        sys.exit(f"Ferry's result is wrong. {case}")
