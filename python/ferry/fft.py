"""FFTs with the arguments and results of numpy.fft, on the GPU or the CPU.

As in NumPy, integers give double precision. An `out` of single precision chooses that instead.
This module is also a back end for scipy.fft.set_backend.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from . import _core, _names
from ._array import Array
from ._indexing import ShapeLike
from ._pipeline import Results, stream_frames
from ._scipy_fft import __ua_domain__, __ua_function__  # noqa: F401
from ._shifts import fftfreq, fftshift, ifftshift, rfftfreq
from ._stage import Stream
from ._transform import (
    FORWARD,
    INVERSE,
    KINDS,
    REAL_FORWARD,
    REAL_INVERSE,
    Kind,
    Norm,
    Transform,
    hermitian,
)

__all__ = [
    "explain", "fast_size", "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifft2",
    "ifftn", "ifftshift", "ihfft", "irfft", "irfft2", "irfftn", "pipeline", "rfft", "rfft2",
    "rfftfreq", "rfftn",
]  # fmt: skip


def fftn(
    a: Any,
    s: ShapeLike | None = None,
    axes: ShapeLike | None = None,
    norm: Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.fft.fftn. `place` is where it runs, and where a new result lives."""
    return Transform(FORWARD, s, axes, norm)(a, out, place, stream)


def ifftn(
    a: Any,
    s: ShapeLike | None = None,
    axes: ShapeLike | None = None,
    norm: Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.fft.ifftn. `place` is where it runs, and where a new result lives."""
    return Transform(INVERSE, s, axes, norm)(a, out, place, stream)


def rfftn(
    a: Any,
    s: ShapeLike | None = None,
    axes: ShapeLike | None = None,
    norm: Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.fft.rfftn. `place` is where it runs, and where a new result lives."""
    return Transform(REAL_FORWARD, s, axes, norm)(a, out, place, stream)


def irfftn(
    a: Any,
    s: ShapeLike | None = None,
    axes: ShapeLike | None = None,
    norm: Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.fft.irfftn. `place` is where it runs, and where a new result lives."""
    return Transform(REAL_INVERSE, s, axes, norm)(a, out, place, stream)


def fft(
    a: Any,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.fft.fft."""
    return Transform.along(FORWARD, n, axis, norm)(a, out, place, stream)


def ifft(
    a: Any,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.fft.ifft."""
    return Transform.along(INVERSE, n, axis, norm)(a, out, place, stream)


def rfft(
    a: Any,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.fft.rfft."""
    return Transform.along(REAL_FORWARD, n, axis, norm)(a, out, place, stream)


def irfft(
    a: Any,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.fft.irfft."""
    return Transform.along(REAL_INVERSE, n, axis, norm)(a, out, place, stream)


def hfft(
    a: Any,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.fft.hfft."""
    return hermitian(Transform.along(REAL_INVERSE, n, axis, norm), a, out, place, stream)


def ihfft(
    a: Any,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.fft.ihfft."""
    return hermitian(Transform.along(REAL_FORWARD, n, axis, norm), a, out, place, stream)


def fft2(
    a: Any,
    s: ShapeLike | None = None,
    axes: ShapeLike | None = (-2, -1),
    norm: Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.fft.fft2."""
    return fftn(a, s, axes, norm, out, place=place, stream=stream)


def ifft2(
    a: Any,
    s: ShapeLike | None = None,
    axes: ShapeLike | None = (-2, -1),
    norm: Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.fft.ifft2."""
    return ifftn(a, s, axes, norm, out, place=place, stream=stream)


def rfft2(
    a: Any,
    s: ShapeLike | None = None,
    axes: ShapeLike | None = (-2, -1),
    norm: Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.fft.rfft2."""
    return rfftn(a, s, axes, norm, out, place=place, stream=stream)


def irfft2(
    a: Any,
    s: ShapeLike | None = None,
    axes: ShapeLike | None = (-2, -1),
    norm: Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
    stream: Any = None,
) -> Array:
    """As numpy.fft.irfft2."""
    return irfftn(a, s, axes, norm, out, place=place, stream=stream)


def fast_size(n: int) -> int:
    """The smallest length from n up with no prime factor above 7."""
    if not 0 <= n <= 2**62:
        raise ValueError(f"n must be from 0 to 2**62, not {n}")
    return _core.fast_size(n)


def explain(
    a: Any,
    kind: Kind = "fftn",
    s: ShapeLike | None = None,
    axes: ShapeLike | None = None,
    norm: Norm = None,
    out: Any = None,
    *,
    place: str = "auto",
) -> str:
    """The steps that the transform would take. The wording may change."""
    transform = Transform(_names.choice("kind", kind, KINDS), s, axes, norm)
    return _core.explain_fft(*transform.arguments(a, out, place, None))


def pipeline(
    frames: Iterable[Any],
    kind: Kind = "fftn",
    s: ShapeLike | None = None,
    axes: ShapeLike | None = None,
    norm: Norm = None,
    *,
    dtype: Any = None,
    depth: int = 4,
    places: Sequence[str] = ("auto",),
    pinned: bool = False,
) -> Results:
    """Yields each frame's transform, as ferry.pipeline does. `dtype` is the result's."""
    transform = Transform(_names.choice("kind", kind, KINDS), s, axes, norm)

    def describe(src: _core.View) -> tuple[ShapeLike, Any]:
        usual = _names.DTYPES[transform.dtype(src.dtype)]
        return transform.result_shape(src), usual if dtype is None else dtype

    def stage(dst: Array, src: Array, stream: Stream | None) -> None:
        transform(src, dst, dst.place, stream)

    return stream_frames(frames, stage, describe, depth, places, pinned)
