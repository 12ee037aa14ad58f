"""Seeded cases for the filters' benchmarks. Each is a call that SciPy, CuPy and Ferry all take."""

import dataclasses
import random
from collections.abc import Iterator
from typing import Any

import numpy as np

Shape = tuple[int, ...]

_WINDOWED = [
    "gaussian_filter",
    "gaussian_filter1d",
    "uniform_filter",
    "uniform_filter1d",
    "correlate",
    "correlate1d",
    "median_filter",
]
_RESAMPLING = ["shift", "zoom", "rotate", "affine_transform", "map_coordinates"]


@dataclasses.dataclass(frozen=True)
class Case:
    suite: str
    label: str
    function: str
    argument: Any
    options: dict[str, Any] = dataclasses.field(default_factory=dict)

    def __call__(self, ndimage: Any, x: Any, xp: Any = np) -> Any:
        is_array = isinstance(self.argument, np.ndarray)
        argument = xp.asarray(self.argument) if is_array else self.argument
        return getattr(ndimage, self.function)(x, argument, **self.options)


def draw_volumes(draw: random.Random, side: int, count: int) -> Iterator[tuple[Shape, str]]:
    """A cube, and then odd sizes of about that many elements, in both orders by turns."""
    yield (side,) * 3, "C"
    for i in range(1, count):
        first, second = (round(side * draw.uniform(0.7, 1.4)) | 1 for _ in range(2))
        yield (first, second, side**3 // (first * second) | 1), "CF"[i % 2]


def rotation(draw: random.Random, shape: Shape, plane: tuple[int, int] | None) -> tuple[Any, Any]:
    """About the centre, in the plane of two axes or else about a slanted one."""
    matrix = np.eye(3)
    for axes in [plane] if plane else [(0, 1), (1, 2), (0, 2)]:
        angle, turn = np.radians(draw.uniform(10, 50)), np.eye(3)
        turn[np.ix_(axes, axes)] = [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
        matrix = matrix @ turn
    centre = (np.array(shape) - 1) / 2
    return matrix, tuple(centre - matrix @ centre)


def weights_of(draw: random.Random, shape: Shape) -> Any:
    weights = np.random.default_rng(draw.randrange(2**32)).random(shape)
    return (weights / weights.sum()).astype(np.float32)


def usual_cases(draw: random.Random, shape: Shape) -> Iterator[Case]:
    for sigma in (1, 2, 4, round(draw.uniform(1, 4), 1)):
        yield Case("gaussian", f"sigma {sigma}", "gaussian_filter", sigma)
    for n in (3, 5, 7):
        yield Case("convolve", f"{n} x {n} x {n}", "correlate", weights_of(draw, (n, n, n)))
    for size in ((3, 3, 3), (1, 5, 5)):
        yield Case("median", str(size), "median_filter", size)
    for plane in ((1, 2), draw.choice([(0, 1), (0, 2)]), None):
        matrix, offset = rotation(draw, shape, plane)
        for order in (1, 3):
            label, options = f"axes {plane or 'all'}", {"offset": offset, "order": order}
            yield Case(f"rotate {order}", label, "affine_transform", matrix, options)


def other_cases(draw: random.Random) -> Iterator[tuple[Shape, str, Case]]:
    """Other ranks, types and windows, with about 2**24 elements."""
    shape: Shape
    volume, image, colour, signal = (255, 257, 259), (4095, 4097), (2047, 2731, 3), (2**24 + 1,)
    for shape in (image, colour, signal, (65, 63, 61, 67), (2**14, 33, 31)):
        dtype = draw.choice(["uint8", "uint16", "float32", "float64"])
        sizes = tuple(1 if n == 3 else 5 if len(shape) < 3 else 3 for n in shape)
        sigma = tuple(0 if n == 3 else 2 for n in shape)
        yield shape, dtype, Case("other", f"sigma {sigma}", "gaussian_filter", sigma)
        yield shape, dtype, Case("other", str(sizes), "correlate", weights_of(draw, sizes))
        yield shape, dtype, Case("other", str(sizes), "median_filter", sizes)
        yield shape, dtype, Case("other", "by 2.3", "shift", 2.3, {"order": 1})
    for shape, dtype, case in [
        (volume, "float32", Case("other", "sigma 12", "gaussian_filter", 12)),
        (image, "uint16", Case("other", "sigma 40", "gaussian_filter", 40)),
        (volume, "float64", Case("other", "sigma 3", "gaussian_filter", 3)),
        (volume, "uint16", Case("other", "size 9", "uniform_filter", 9)),
        (image, "float32", Case("other", "size 101", "uniform_filter", 101)),
        (image, "float32", Case("other", "15 x 15", "correlate", weights_of(draw, (15, 15)))),
        (volume, "uint16", Case("other", "size 5", "median_filter", 5)),
        (image, "uint8", Case("other", "size 15", "median_filter", 15)),
        (signal, "float32", Case("other", "size 101", "median_filter", 101)),
        (image, "uint8", Case("other", "30 degrees, order 0", "rotate", 30, {"order": 0})),
        (colour, "uint8", Case("other", "30 degrees", "rotate", 30)),
        (
            volume,
            "int32",
            Case("other", "1.3, order 0", "zoom", 1.3, {"order": 0, "mode": "nearest"}),
        ),
        (volume, "float32", Case("other", "0.7", "zoom", 0.7, {"mode": "nearest"})),
    ]:
        yield shape, dtype, case


def _drawn_call(draw: random.Random, function: str, shape: Shape) -> Case:
    rank, numbers = len(shape), np.random.default_rng(draw.randrange(2**32))
    options: dict[str, Any] = {"mode": draw.choice(["reflect", "constant", "nearest", "mirror"])}
    if function.endswith("1d"):
        options["axis"] = draw.randrange(rank)
    if function in _RESAMPLING:
        options["order"] = draw.choice([0, 1, 3] if rank < 4 else [0, 1])
    if function == "rotate":
        options |= {"axes": draw.sample(range(rank), 2), "reshape": False}
    lengths = [3, 5, 9, 15, 101, 1001, 10001][: {1: 7, 2: 4, 3: 2, 4: 1}[rank]]
    window = tuple(min(draw.choice(lengths), n) for n in shape)
    points = draw.choice([1000, 2**18])
    argument = {
        "gaussian_filter": draw.choice([0.5, 1, 3, 10]),
        "gaussian_filter1d": draw.choice([0.5, 1, 3, 30]),
        "uniform_filter": draw.choice([2, 3, 9, 51]),
        "uniform_filter1d": draw.choice([3, 31, 301, 3001]),
        "correlate": weights_of(draw, tuple(min(n, 101) for n in window)),
        "correlate1d": weights_of(draw, (draw.choice([2, 3, 21, 201]),)),
        "median_filter": window,
        "shift": [draw.choice([0, 2, 1.3]) for _ in shape],
        "zoom": draw.choice([0.25, 0.7, 1.5] if min(shape) > 2 else [0.7, 1.5]),
        "rotate": draw.choice([90, 10, 33]),
        "affine_transform": np.eye(rank) + numbers.normal(0, 0.05, (rank, rank)),
        "map_coordinates": np.stack([numbers.uniform(0, n - 1, points) for n in shape]),
    }[function]
    shown = argument.shape if isinstance(argument, np.ndarray) else argument
    return Case(f"drawn {function}", f"{shown} {options}", function, argument, options)


def drawn_cases(draw: random.Random, count: int) -> Iterator[tuple[Shape, str, str, Case]]:
    """For each function, any rank, proportions, type, order and mode, on about 2**18 elements."""
    for function in (*_WINDOWED, *_RESAMPLING) * count:
        ranks = {"rotate": [2, 3, 4], "map_coordinates": [1, 2, 3]}.get(
            function, [1, 2, 2, 3, 3, 4]
        )
        shares = [draw.random() ** 2 + 0.05 for _ in range(draw.choice(ranks))]
        shape = tuple(max(round(2 ** (18 * share / sum(shares))), 2) for share in shares)
        dtype = draw.choice(["uint8", "uint16", "int32", "int64", "float32", "float32", "float64"])
        yield shape, draw.choice("CF"), dtype, _drawn_call(draw, function, shape)
