"""FFTs with the arguments and results of numpy.fft, on the GPU or the CPU.

As in NumPy, integers give double precision. An `out` of single precision chooses that instead.
"""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from . import _core, _names
from ._array import Array, as_array
from ._create import place_near, result_view
from ._indexing import ShapeLike, distinct_axes, lengths_of, whole_numbers
from ._pipeline import Results, stream_frames
from ._stage import Stream

__all__ = ["fast_size", "fftn", "ifftn", "irfftn", "pipeline", "rfftn"]

_Norm = Literal["backward", "ortho", "forward"] | None
_KINDS = ("fftn", "ifftn", "rfftn", "irfftn")
_FORWARD, _INVERSE, _REAL_FORWARD, _REAL_INVERSE = range(4)
_SINGLE = ("float16", "bfloat16", "float32", "complex64")


@dataclasses.dataclass(frozen=True)
class _Transform:
    kind: int
    s: ShapeLike | None
    axes: ShapeLike | None
    norm: _Norm

    def axes_and_lengths(self, shape: tuple[int, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """NumPy's `axes` and `s` in full. No lengths means the usual ones."""
        s = None if self.s is None else whole_numbers(self.s)
        usual = range(-len(shape if s is None else s), 0)
        axes = distinct_axes(usual if self.axes is None else self.axes, len(shape))
        if not axes:
            raise ValueError("there is no axis to transform")
        if s is None:
            return axes, ()
        if len(s) != len(axes):
            raise ValueError(f"s has {len(s)} lengths, but there are {len(axes)} axes")
        return axes, lengths_of([shape[a] if n == -1 else n for a, n in zip(axes, s, strict=True)])

    def result_shape(self, src: _core.View) -> tuple[int, ...]:
        return _core.fft_shapes(src, self.kind, *self.axes_and_lengths(src.shape))[1]

    def dtype(self, source: int) -> int:
        is_single = _names.DTYPES[source] in _SINGLE
        if self.kind == _REAL_INVERSE:
            return _names.FLOAT32 if is_single else _names.FLOAT64
        return _names.COMPLEX64 if is_single else _names.COMPLEX128

    def __call__(self, x: Any, out: Any, place: str, stream: Any) -> Array:
        norm = _names.choice("norm", self.norm or "backward", ("backward", "ortho", "forward"))
        src = _core.source(x, stream)
        axes, lengths = self.axes_and_lengths(src.shape)
        src, shape, real_length = _core.fft_shapes(src, self.kind, axes, lengths)
        dst = result_view(out, shape, self.dtype(src.dtype), place_near(place, src.place), stream)
        where = _names.place_code(place)
        where = _names.AUTO if where == _names.PINNED else where
        _core.fft(dst, src, self.kind, axes, real_length, norm, where, stream)
        return as_array(dst, out)


def fftn(
    a: Any,
    s: ShapeLike | None = None,
    axes: ShapeLike | None = None,
    norm: _Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.fft.fftn. `place` is where it runs, and where a new result lives."""
    return _Transform(_FORWARD, s, axes, norm)(a, out, place, stream)


def ifftn(
    a: Any,
    s: ShapeLike | None = None,
    axes: ShapeLike | None = None,
    norm: _Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.fft.ifftn. `place` is where it runs, and where a new result lives."""
    return _Transform(_INVERSE, s, axes, norm)(a, out, place, stream)


def rfftn(
    a: Any,
    s: ShapeLike | None = None,
    axes: ShapeLike | None = None,
    norm: _Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.fft.rfftn. `place` is where it runs, and where a new result lives."""
    return _Transform(_REAL_FORWARD, s, axes, norm)(a, out, place, stream)


def irfftn(
    a: Any,
    s: ShapeLike | None = None,
    axes: ShapeLike | None = None,
    norm: _Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.fft.irfftn. `place` is where it runs, and where a new result lives."""
    return _Transform(_REAL_INVERSE, s, axes, norm)(a, out, place, stream)


def fast_size(n: int) -> int:
    """The smallest length from n up with no prime factor above 7."""
    if not 0 <= n <= 2**62:
        raise ValueError(f"n must be from 0 to 2**62, not {n}")
    return _core.fast_size(n)


def pipeline(
    frames: Iterable[Any],
    kind: Literal["fftn", "ifftn", "rfftn", "irfftn"] = "fftn",
    s: ShapeLike | None = None,
    axes: ShapeLike | None = None,
    norm: _Norm = None,
    *,
    dtype: Any = None,
    depth: int = 4,
    places: Sequence[str] = ("auto",),
    pinned: bool = False,
) -> Results:
    """Yields each frame's transform, as ferry.pipeline does. `dtype` is the result's."""
    transform = _Transform(_names.choice("kind", kind, _KINDS), s, axes, norm)

    def describe(src: _core.View) -> tuple[ShapeLike, Any]:
        usual = _names.DTYPES[transform.dtype(src.dtype)]
        return transform.result_shape(src), usual if dtype is None else dtype

    def stage(dst: Array, src: Array, stream: Stream | None) -> None:
        transform(src, dst, dst.place, stream)

    return stream_frames(frames, stage, describe, depth, places, pinned)
