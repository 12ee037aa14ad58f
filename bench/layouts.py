"""Copies on one CPU thread beside numpy.copyto, in a seeded draw of layouts, and a small call.

The output has the columns of ferry_bench's, and FERRY_BENCH_SEED draws other cases.
"""

import dataclasses
import functools
import math
import os
import random
from typing import Any

import numpy as np

import ferry
from timing import SEED, check, report, seconds, summarise

TYPES = ["uint8", "uint8", "int16", "float32", "float32", "float64", "complex128"]
WIDER = {"uint8": "float32", "int16": "float32", "float32": "float64", "float64": "float32"}
Array = np.ndarray[Any, Any]


@dataclasses.dataclass
class Layout:
    """A view of the given shape, whose parent has its axes in `order`, from the slowest."""

    dtype: str
    shape: list[int]
    order: list[int]
    steps: list[int]  # 0 repeats one element
    margins: list[int]

    def __str__(self) -> str:
        return f"{self.dtype} order {self.order} steps {self.steps} margins {self.margins}"

    def make(self) -> Array:
        spans = [n * abs(step) or 1 for n, step in zip(self.shape, self.steps, strict=True)]
        lengths = [spans[a] + self.margins[a] for a in self.order]
        parent = np.random.default_rng(1).integers(0, 256, lengths, np.uint8).astype(self.dtype)
        view = parent.transpose(np.argsort(self.order))[tuple(map(slice, spans))]
        view = view[tuple(slice(None, None, step or 1) for step in self.steps)]
        return np.broadcast_to(view, self.shape) if 0 in self.steps else view


def draw_shape(draw: random.Random, elements: float) -> list[int]:
    """Two in five end in a short axis, as images with channels do."""
    channels = [draw.choice([2, 3, 3, 3, 4, 5, 7])] if draw.random() < 0.4 else []
    rank = draw.choice([1, 2, 2, 2, 3, 3, 3, 4, 5, 6, 7, 8 - len(channels)])
    weights = [draw.uniform(0.5, 1.5) for _ in range(rank)]
    left = elements / math.prod(channels)
    return [max(round(left ** (weight / sum(weights))), 2) for weight in weights] + channels


def draw_layout(draw: random.Random, dtype: str, shape: list[int], is_source: bool) -> Layout:
    rank = len(shape)
    layout = Layout(dtype, shape, list(range(rank)), [1] * rank, [0] * rank)
    changes = ["permute", "swap", "flip", "step", "crop"] + ["repeat"] * is_source
    for change in draw.sample(changes, draw.randint(1, 2) if is_source else draw.random() < 0.3):
        axes = draw.sample(range(rank), min(draw.randint(1, 2), rank))
        if change == "permute":
            draw.shuffle(layout.order)
        elif change == "swap":
            layout.order[:2] = layout.order[:2][::-1]
        for a in axes:
            step = {"flip": -1, "step": draw.choice([2, 2, 3, -2]), "repeat": 0}.get(change, 1)
            layout.steps[a] *= step
            layout.margins[a] += draw.randint(1, 3) if change == "crop" else 0
    return layout


def run_case(draw: random.Random) -> None:
    dtype = draw.choice(TYPES)
    shape = draw_shape(draw, 2 ** draw.uniform(18, 25) / np.dtype(dtype).itemsize)
    result_type = WIDER.get(dtype, dtype) if draw.random() < 0.2 else dtype
    source = draw_layout(draw, dtype, shape, True)
    target = draw_layout(draw, result_type, shape, False)
    src, dst = source.make(), target.make()
    ferry.copy(dst, src)
    check(np.array_equal(dst, src), source)
    batch = 1 + 4_000_000 // dst.nbytes
    actions = functools.partial(ferry.copy, dst, src), functools.partial(np.copyto, dst, src)
    rounds = [[seconds(action, batch=batch) for action in actions] for _ in range(2)]
    own, other = np.min(rounds, axis=0)
    plan = ferry.explain(dst, src).split(":")[0]
    report("one thread", own, other, f"{shape}: {source} to {target}", f"NumPy; {plan}")


def run_small_call() -> None:
    src = np.random.default_rng(1).random(256, np.float32)
    dst = np.zeros_like(src)
    own, other = (
        seconds(functools.partial(f, dst, src), batch=20000) for f in (ferry.copy, np.copyto)
    )
    check(np.array_equal(dst, src))
    print(f"# 1 KiB between NumPy arrays: {own * 1e6:.2f} us, and NumPy {other * 1e6:.2f} us")


def main() -> None:
    os.environ["FERRY_THREADS"] = "1"
    draw = random.Random(SEED)
    for _ in range(200):
        run_case(draw)
    summarise()
    run_small_call()


if __name__ == "__main__":
    main()
