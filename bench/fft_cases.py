"""A seeded draw of FFTs: kinds, precisions, axes, orders, lengths, padding and conversion."""

import dataclasses
import math
import random
from typing import Any

import ferry

KINDS = ["fftn", "ifftn", "rfftn", "irfftn"]
VOLUMES = [
    ((512, 512, 512), (0, 1, 2)), ((288, 576, 576), (0, 1, 2)), ((201, 301, 303), (0, 1, 2)),
    ((64, 1024, 1024), (1, 2)), ((1024, 1024, 64), (0, 1)), ((512, 512, 512), (0,)),
]  # fmt: skip


@dataclasses.dataclass
class Case:
    kind: str
    dtype: str  # of the source
    is_double: bool
    given: tuple[int, ...]
    size: tuple[int, ...]  # counts real values on a halved axis
    axes: tuple[int, ...]
    order: str
    out_order: str

    def __str__(self) -> str:
        return (
            f"{self.kind} {self.dtype} {self.given} {self.order} to {self.out_dtype} "
            f"{self.out_shape} {self.out_order}, axes {self.axes}"
        )

    @property
    def s(self) -> tuple[int, ...]:
        return tuple(self.size[a] for a in self.axes)

    def halved(self, kind: str) -> tuple[int, ...]:
        last = self.axes[-1] if self.kind == kind else -1
        return tuple(n // 2 + 1 if a == last else n for a, n in enumerate(self.size))

    def working_type(self, is_real: bool) -> str:
        names = ("float32", "float64") if is_real else ("complex64", "complex128")
        return names[self.is_double]

    @property
    def out_shape(self) -> tuple[int, ...]:
        return self.halved("rfftn")

    @property
    def out_dtype(self) -> str:
        return self.working_type(self.kind == "irfftn")

    @property
    def is_plain(self) -> bool:
        """Whether the input needs neither padding nor conversion."""
        is_whole = self.given == self.halved("irfftn")
        return is_whole and self.dtype == self.working_type(self.kind == "rfftn")

    def source(self, xp: Any) -> Any:
        def noise() -> Any:
            return xp.random.default_rng(next(seeds)).random(self.given, xp.float32) * 200 - 100

        seeds = iter((1, 2))
        values = noise() + 1j * noise() if "complex" in self.dtype else noise()
        return (abs(values) if self.dtype == "uint8" else values).astype(self.dtype, self.order)


def is_prime(n: int) -> bool:
    return all(n % factor for factor in range(2, math.isqrt(n) + 1))


def length_near(wanted: float, draw: random.Random) -> int:
    n = max(round(wanted), 2)
    style = draw.choices(["power", "smooth", "any", "prime"], [3, 4, 2, 1])[0]
    if style == "power":
        return int(2 ** round(math.log2(n)))
    while style == "prime" and not is_prime(n):
        n += 1
    return ferry.fft.fast_size(n) if style == "smooth" else n


def draw_size(draw: random.Random, points: float) -> tuple[int, ...]:
    rank = draw.choices([1, 2, 3, 4], [1, 5, 11, 3])[0]
    weights = [draw.uniform(0.6, 1.4) * (0.3 if draw.random() < 0.15 else 1) for _ in range(rank)]
    return tuple(length_near(points ** (weight / sum(weights)), draw) for weight in weights)


def draw_case(draw: random.Random, kind: str, least_bytes: int, most_bytes: int) -> Case:
    is_double = draw.random() < 0.3
    spectrum_bytes = math.exp(draw.uniform(math.log(least_bytes), math.log(most_bytes)))
    size = draw_size(draw, spectrum_bytes / (16 if is_double else 8) * (2 if "r" in kind else 1))
    axes = tuple(range(len(size)))
    if draw.random() < 0.6:
        axes = tuple(sorted(draw.sample(axes, draw.randint(1, len(size)))))
    order = draw.choice("CCF")
    case = Case(kind, "", is_double, size, size, axes, order, draw.choice([order, order, "C"]))
    case.given, case.dtype = case.halved("irfftn"), case.working_type(kind == "rfftn")
    change = draw.choices(["", "pad", "convert", "pad and convert"], [6, 2, 1, 1])[0]
    if "pad" in change:
        case.given = tuple(
            math.ceil(n * draw.uniform(0.5, 1)) if a in axes else n
            for a, n in enumerate(case.given)
        )
    if "convert" in change:
        real_types = ["float32", "int32", "int16"] if is_double else ["int16", "uint8", "float16"]
        case.dtype = draw.choice(real_types)
    return case


def draw_cases(seed: int, least_bytes: int, most_bytes: int) -> list[Case]:
    draw = random.Random(seed)
    return [draw_case(draw, kind, least_bytes, most_bytes) for kind in KINDS * 25]


def volume_cases() -> list[Case]:
    """Everyday volumes in single precision, whose results have their sources' order."""
    cases = []
    for size, axes in VOLUMES:
        for kind in KINDS:
            case = Case(kind, "", False, size, size, axes, "C", "C")
            case.given, case.dtype = case.halved("irfftn"), case.working_type(kind == "rfftn")
            cases.append(case)
    return cases
