"""Frames whose upload, work and download overlap."""

import functools
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any

import numpy as np

from . import _core, _names
from ._array import Array
from ._create import empty
from ._indexing import ShapeLike
from ._stage import Stage, Stream, run_stage

Results = Generator[np.ndarray[Any, Any], None, None]
Describe = Callable[[_core.View], tuple[ShapeLike, Any]]


def stream_frames(
    frames: Iterable[Any],
    stage: Stage,
    describe: Describe,
    depth: int,
    places: Sequence[str],
    pinned: bool,
) -> Results:
    if depth < 1 or not places or isinstance(places, str):
        raise ValueError("depth must be 1 or more, and places a list such as ['cuda:0']")
    line = _core.Pipeline(
        depth, [_core.resolve_place(_names.place_code(place)) for place in places]
    )

    def run(dst: _core.View, src: _core.View, handle: int) -> None:
        stage(Array(dst), Array(src), Stream(handle) if handle else None)

    def oldest() -> np.ndarray[Any, Any]:
        return Array(line.pop()).numpy()

    try:
        for frame in frames:
            src = _core.source(frame, None)
            result = empty(*describe(src), place="pinned" if pinned else "cpu")
            line.push(result._ferry_view, src, run)
            if line.pending >= depth * len(places):
                yield oldest()
    except Exception:
        # The frames before the one that failed are still good.
        while line.pending:
            yield oldest()
        raise
    else:
        while line.pending:
            yield oldest()
    finally:
        # A kept exception keeps this function's variables.
        line.close()
        frame = src = result = None  # type: ignore[assignment]


def pipeline(
    frames: Iterable[Any],
    stage: Stage,
    *,
    shape: ShapeLike | None = None,
    dtype: Any = None,
    depth: int = 4,
    places: Sequence[str] = ("auto",),
    pinned: bool = False,
) -> Results:
    """Yields stage(dst, src, stream)'s dst for each frame, in order, as a NumPy array.

    The stage gets dense Arrays on the GPU, valid during the call. It either writes all of dst,
    whose shape and type default to the frame's, or leaves dst alone and returns the result. Its
    stream is current in PyTorch and CuPy; on the CPU it is None. Each place holds `depth` frames.
    A frame's buffer may be reused once the next is asked for. Results in pinned memory arrive
    sooner, but suit only those that are soon dropped.
    """

    def describe(src: _core.View) -> tuple[ShapeLike, Any]:
        return src.shape if shape is None else shape, _names.DTYPES[
            src.dtype
        ] if dtype is None else dtype

    return stream_frames(
        frames, functools.partial(run_stage, stage), describe, depth, places, pinned
    )
