"""ferry.map_blocks, and the limit on memory that makes verbs work in blocks."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _core, _names
from ._array import Array
from ._indexing import ShapeLike, distinct_axes, lengths_of, select

Shape = tuple[int, ...]

# A function is taken to allocate this many arrays like its result, in single precision at least.
_USUAL_TEMPORARIES, _SINGLE_BYTES = 3, 4


class _OtherResultError(Exception):
    """The first block's result shows that the guess at the whole one was wrong."""

    def __init__(self, shape: Shape, dtype: int) -> None:
        self.shape, self.dtype = shape, dtype


def set_memory_limit(size: int | None) -> None:
    """The most bytes of working memory that a call takes, on each GPU and on the host.

    None restores the default: FERRY_MEMORY_MIB, or else the memory that is free.
    """
    given = 0 if size is None else operator.index(size)
    if given < 0:
        raise ValueError(f"the limit cannot be negative, as {size} is")
    _core.set_memory_limit(min(given, 2**63))


def _halo_of(halo: ShapeLike, rank: int, whole: Shape) -> Shape:
    widths = lengths_of(halo)
    if np.ndim(halo) == 0:  # type: ignore[arg-type]
        widths *= rank
    if len(widths) != rank or min(widths, default=0) < 0:
        raise ValueError(f"halo must be a width from 0 up, or one for each of {rank} axes: {halo}")
    return tuple(0 if axis in whole else width for axis, width in enumerate(widths))


def _without_halo(result: _core.View, shape: Shape, halo: Shape) -> _core.View:
    with_halo = tuple(n + 2 * width for n, width in zip(shape, halo, strict=True))
    if len(result.shape) != len(shape) or any(
        n not in pair for n, *pair in zip(result.shape, shape, with_halo, strict=True)
    ):
        raise ValueError(
            f"the function returned the shape {result.shape}, but the block has {shape}"
            + (f", or {with_halo} with its halo" if any(halo) else "")
        )
    margins = ((n - own) // 2 for n, own in zip(result.shape, shape, strict=True))
    return select(result, tuple(slice(m, m + n) for m, n in zip(margins, shape, strict=True)))


def _work_bytes(sources: list[_core.View], dtype: int, own: int | None) -> int:
    """The function's copy of each block, and what it allocates."""
    usual = _USUAL_TEMPORARIES * max(_names.ITEM_SIZES[dtype], _SINGLE_BYTES)
    if own is not None and not 0 <= operator.index(own) < 2**62:
        raise ValueError(f"work_bytes must be a size from 0 up, not {own}")
    return sum(_names.ITEM_SIZES[view.dtype] for view in sources) + (usual if own is None else own)


def map_blocks(
    f: Callable[..., Any],
    /,
    *arrays: Any,
    out: Any = None,
    halo: ShapeLike = 0,
    mode: str = "symmetric",
    value: float = 0,
    whole: ShapeLike = (),
    dtype: Any = None,
    places: Sequence[str] = ("auto",),
    work_bytes: int | None = None,
) -> Any:
    """Calls f on each block of the arrays, and returns `out` or else a NumPy array.

    f gets a ferry.Array for each array, on the GPU if there is one. It has `halo` more elements on
    both sides of each axis, which beyond the array's ends are what numpy.pad gives in that mode.
    The arrays broadcast, and an axis of length 1 stays so. f returns an array of any library, with
    the halo or without it. The `whole` axes are never cut, and there f may change the length.

    With no `out` or `dtype`, the result has the type that f returns. f may then be called twice on
    the first block. `work_bytes` is what f allocates for each element of a block.
    """
    if not callable(f) or not arrays:
        raise TypeError("map_blocks takes a function, and then one array or more")
    if not places or isinstance(places, str):
        raise ValueError("places must be a list such as ['cuda:0']")
    given = [_core.source(array, None) for array in arrays]
    dst = None if out is None else _core.destination(out, None)
    rank = max(len(view.shape) for view in ([*given, dst] if dst else given))
    sources = [select(view, (None,) * (rank - len(view.shape))) for view in given]
    code = dst.dtype if dst else sources[0].dtype if dtype is None else _names.dtype_code(dtype)
    if dtype is not None and _names.dtype_code(dtype) != code:
        raise TypeError(f"out is {_names.DTYPES[code]}, but dtype is {dtype}")
    whole_axes = distinct_axes(whole, rank)
    widths, mode_code = _halo_of(halo, rank, whole_axes), _names.choice("mode", mode, _names.MODES)
    listed = [_names.place_code(place) for place in places]
    where = [_core.resolve_place(place) for place in listed] if listed != [_names.AUTO] else []
    shape = tuple(
        next((n for n in lengths if n != 1), 1)
        for lengths in zip(*(view.shape for view in sources), strict=True)
    )
    is_guess = out is None

    def stage(blocks: list[_core.View], block_shape: Shape) -> _core.View:
        nonlocal is_guess
        returned = f(*map(Array, blocks))
        if returned is None:
            raise TypeError("the function must return the block's result, not None")
        result = _core.source(returned, None)
        if is_guess and len(result.shape) == rank:
            is_guess = False
            seen = tuple(result.shape[a] if a in whole_axes else n for a, n in enumerate(shape))
            if seen != shape or (dtype is None and result.dtype != code):
                raise _OtherResultError(seen, result.dtype if dtype is None else code)
        return _without_halo(result, block_shape, widths)

    while True:
        result = np.empty(shape, _names.numpy_dtype(code)) if out is None else out
        work = _work_bytes(sources, code, work_bytes)
        try:
            view = dst or _core.destination(result, None)
            _core.map_blocks(
                view, sources, stage, widths, mode_code, value, whole_axes, work, where
            )
            return result
        except _OtherResultError as other:
            shape, code = other.shape, other.dtype
