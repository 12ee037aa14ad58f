"""A seeded draw of formulas, types, shapes and layouts, for any library with NumPy's interface."""

import dataclasses
import math
import random
import re
from typing import Any

import numpy as np

# Each has about how many instructions an element takes, which tells whether arithmetic binds it.
REAL = {
    "a * 1.5 + 2": 2, "a - b": 1, "a * b + c": 2, "(a - b) / (c + 1)": 12,
    "sqrt(a * a + b * b)": 12,
    "0.3 * a + 0.7 * b - 0.1 * c * d": 6, "where(a > b, a - c, b * 2)": 4,
    "clip((a - b) * c, 0, 900)": 6, "-log((a + 1) / (b + 2))": 38, "exp(-0.01 * a) * b": 12,
    "tanh(0.02 * (a - b)) * c": 23, "sin(a) * cos(b)": 60, "(a + 1) ** 0.8": 70,
    "abs(a - b) ** 2 + c": 4,
}  # fmt: skip
WHOLE = {"abs(a - b)": 3, "maximum(a, b)": 2, "where(a > 50, a, b)": 3, "(a + b) >> 1": 4}
MASKS = {"(a > b) & (a < 90)": 4, "a > 40": 2}
COMPLEX = {"a * conj(b)": 7, "a + 2 * b": 8, "abs(a) ** 2": 26}
REDUCED = {"a": 1, "(a - b) ** 2": 3, "a * b": 2, "abs(a - b)": 3, "where(a > b, a, 0)": 3}
TYPES = ["float32"] * 6 + ["uint16"] * 2 + ["uint8", "int16", "float16", "float64"]

# An H100 has about 10 instructions for each byte of its memory's traffic, and addresses need some.
MOST_INSTRUCTIONS_PER_BYTE = 5


@dataclasses.dataclass
class Operand:
    dtype: str
    shape: tuple[int, ...]
    order: tuple[int, ...]  # from the slowest axis
    margin: int = 0
    is_flipped: bool = False

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize

    def make(self, xp: Any, generator: Any) -> Any:
        """Values from 0 to 100. `xp` is NumPy or CuPy."""
        margins = [self.margin * (self.shape[a] > 4) for a in self.order]
        shape = [self.shape[a] + 2 * m for a, m in zip(self.order, margins, strict=True)]
        parent = (generator.random(shape, xp.float32) * 100).astype(self.dtype)
        if parent.dtype.kind == "c":
            parent.imag = generator.random(shape, xp.float32)
        view = parent[tuple(slice(m, -m or None) for m in margins)]
        return view[..., :: -1 if self.is_flipped else 1].transpose(
            *np.argsort(self.order).tolist()
        )

    def __str__(self) -> str:
        order = "".join(map(str, self.order)) if list(self.order) != sorted(self.order) else ""
        marks = [self.dtype, order, "crop" * bool(self.margin), "flip" * self.is_flipped]
        return " ".join(filter(None, ["x".join(map(str, self.shape)), *marks]))


@dataclasses.dataclass
class Case:
    kind: str  # elementwise, orders or reduction
    inner: str
    instructions: int
    operands: dict[str, Operand]
    result: Operand
    reduction: str = ""
    axes: tuple[int, ...] = ()

    @property
    def formula(self) -> str:
        return f"{self.reduction}({self.inner})" if self.reduction else self.inner

    @property
    def bytes(self) -> int:
        return self.result.bytes + sum(operand.bytes for operand in self.operands.values())

    @property
    def is_arithmetic_bound(self) -> bool:
        doubles = any(operand.dtype == "float64" for operand in self.operands.values())
        instructions = (
            self.instructions * (3 if doubles else 1) * math.prod(self.operands["a"].shape)
        )
        return instructions > MOST_INSTRUCTIONS_PER_BYTE * self.bytes

    def __str__(self) -> str:
        arrays = "; ".join(f"{name} {operand}" for name, operand in self.operands.items())
        return f"{self.formula}: {arrays}; into {self.result}"


def draw_shape(draw: random.Random, elements: int) -> tuple[int, ...]:
    """Half are round numbers, and a tenth end in a few channels."""
    rank, unit = draw.choice([2, 3, 3, 3, 4]), draw.choice([1, 32])
    channels = [draw.choice([2, 3, 4])] if draw.random() < 0.1 else []
    left, weights = elements / math.prod(channels), [draw.uniform(1, 2) for _ in range(rank)]
    shape = [math.ceil(left ** (w / sum(weights)) / unit) * unit for w in weights[1:]]
    return (math.ceil(left / math.prod(shape)), *shape, *channels)


def draw_formula(draw: random.Random, kind: str, dtype: str) -> tuple[str, int, str, str]:
    """The text, its instructions, and the types of its first operand and its result."""
    real, choice = "float64" if dtype == "float64" else "float32", draw.random()
    if kind == "reduction":
        table, result = REDUCED, real
    elif choice < 0.1:
        table, dtype, result = COMPLEX, "complex64", "complex64"
    elif choice < 0.2:
        table, result = MASKS, "bool"
    elif choice < 0.5 and "int" in dtype:
        table, result = WHOLE, dtype
    else:
        table, result = REAL, dtype if "float" in dtype else real
    text = draw.choice(list(table))
    return text, table[text], dtype, "float32" if text == "abs(a) ** 2" else result


def draw_case(draw: random.Random, kind: str, least_bytes: int) -> Case:
    text, instructions, dtype, result_type = draw_formula(draw, kind, draw.choice(TYPES))
    while kind == "orders" and not re.search(r"\bb\b", text):
        text, instructions, dtype, result_type = draw_formula(draw, kind, draw.choice(TYPES))
    shape = draw_shape(draw, least_bytes // np.dtype(dtype).itemsize)
    axes = list(range(len(shape)))
    order = tuple(axes[::-1] if draw.random() < 0.15 else axes)
    operands = {}
    for name in sorted(set(re.findall(r"\b[abcd]\b", text))):
        mixes = (
            name != "a"
            and result_type == "float32"
            and dtype != "complex64"
            and draw.random() < 0.4
        )
        operand = operands[name] = Operand("float32" if mixes else dtype, shape, order)
        if kind == "orders" and name == "b":
            while operand.order[-1] == order[-1]:
                operand.order = tuple(draw.sample(axes, len(axes)))
        elif name != "a" and draw.random() < 0.4:
            stretched = draw.sample(axes, draw.randrange(1, len(axes)))
            operand.shape = tuple(1 if a in stretched else n for a, n in enumerate(shape))
        elif draw.random() < 0.3:
            operand.margin, operand.is_flipped = draw.choice([1, 2, 3, 8]), draw.random() < 0.15
    case = Case(kind, text, instructions, operands, Operand(result_type, shape, order))
    if kind == "reduction":
        case.reduction = draw.choice(["sum", "sum", "sum", "mean", "max", "min", "argmax"])
        count = 1 if case.reduction == "argmax" else draw.randrange(1, len(axes) + 1)
        case.axes = tuple(sorted(draw.sample(axes, count)))
        case.result.shape = tuple(1 if a in case.axes else n for a, n in enumerate(shape))
        case.result.dtype = "int64" if case.reduction == "argmax" else result_type
    return case


def draw_cases(seed: int, least_bytes: int) -> list[Case]:
    kinds = ["elementwise"] * 50 + ["orders"] * 15 + ["reduction"] * 35
    return [
        draw_case(random.Random(1000 * seed + i), kind, least_bytes) for i, kind in enumerate(kinds)
    ]
