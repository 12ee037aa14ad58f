"""NumPy's basic indexing and axis arguments, on views."""

import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex

from numpy.exceptions import AxisError

from . import _core, _names
from ._core import View

ShapeLike = SupportsIndex | Iterable[SupportsIndex]


def whole_numbers(values: ShapeLike) -> tuple[int, ...]:
    if isinstance(values, Iterable) and getattr(values, "ndim", 1) != 0:
        return tuple(map(operator.index, values))
    return (operator.index(values),)  # type: ignore[arg-type]


def lengths_of(shape: ShapeLike) -> tuple[int, ...]:
    lengths = whole_numbers(shape)
    if any(abs(n) >= 2**63 for n in lengths):
        raise ValueError(f"the shape {lengths} is too large")
    return lengths


def distinct_axes(axes: ShapeLike, rank: int) -> tuple[int, ...]:
    listed = whole_numbers(axes)
    for axis in listed:
        if not -rank <= axis < rank:
            raise AxisError(f"axis {axis} is out of bounds for an array of {rank} axes")
    result = tuple(axis % rank for axis in listed)
    if len(set(result)) < len(result):
        raise ValueError(f"an axis is repeated in {listed}")
    return result


def _position(item: Any, axis: int, length: int) -> int:
    if isinstance(item, bool) or getattr(item, "ndim", 0) > 0 or not hasattr(item, "__index__"):
        raise IndexError(f"Ferry takes integers, slices, ... and None, not {type(item).__name__}")
    index = operator.index(item)
    if not -length <= index < length:
        raise IndexError(f"index {index} is out of bounds for axis {axis} with size {length}")
    return index % length


def mask_of(view: View, key: Any) -> View | None:
    """The key as a view, if it is an array of bools."""
    if not getattr(key, "ndim", isinstance(key, list)):
        return None
    mask = _core.source(key, None)
    if mask.dtype != _names.BOOL:
        return None
    if mask.shape != view.shape[: len(mask.shape)]:
        raise IndexError(f"the mask has the shape {mask.shape}, but the array has {view.shape}")
    return mask


def select(view: View, key: Any) -> View:
    items = list(key) if isinstance(key, tuple) else [key]
    axes = list(enumerate(zip(view.shape, view.strides, strict=True)))
    given = sum(item is not None and item is not ... for item in items)
    gaps = [at for at, item in enumerate(items) if item is ...]
    if len(gaps) > 1:
        raise IndexError("an index can only have a single ellipsis")
    if given > len(axes):
        raise IndexError(
            f"too many indices: the array has {len(axes)} axes, but {given} were given"
        )
    gap = gaps[0] if gaps else len(items)
    items[gap : gap + 1] = [slice(None)] * (len(axes) - given)

    offset, shape, strides = 0, [], []
    for item in items:
        if item is None:
            shape.append(1)
            strides.append(0)
            continue
        axis, (length, stride) = axes.pop(0)
        if isinstance(item, slice):
            taken = range(length)[item]
            offset += stride * taken.start if taken else 0
            shape.append(len(taken))
            strides.append(stride * taken.step if len(taken) > 1 else stride)
        else:
            offset += stride * _position(item, axis, length)
    return view.derive(offset, shape, strides)
