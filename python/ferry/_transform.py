"""From the arguments of numpy.fft's functions to those of ferry_fft."""

import dataclasses
import operator
from typing import Any, Literal

from . import _core, _names
from ._array import Array, as_array
from ._compute import compute
from ._create import place_near, result_view
from ._indexing import ShapeLike, distinct_axes, lengths_of, whole_numbers

Norm = Literal["backward", "ortho", "forward"] | None
Kind = Literal["fftn", "ifftn", "rfftn", "irfftn"]
_Arguments = tuple[_core.View, _core.View, int, tuple[int, ...], int, int, int]
KINDS = ("fftn", "ifftn", "rfftn", "irfftn")
FORWARD, INVERSE, REAL_FORWARD, REAL_INVERSE = range(4)
_SINGLE = ("float16", "bfloat16", "float32", "complex64")


@dataclasses.dataclass(frozen=True)
class Transform:
    kind: int
    s: ShapeLike | None
    axes: ShapeLike | None
    norm: Norm

    @classmethod
    def along(cls, kind: int, n: int | None, axis: int, norm: Norm) -> "Transform":
        """Unlike in `s`, a length of -1 has no meaning here."""
        if n is not None and operator.index(n) < 1:
            raise ValueError(f"n must be at least 1, not {n}")
        return cls(kind, None if n is None else (n,), (axis,), norm)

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
        if self.kind == REAL_INVERSE:
            return _names.FLOAT32 if is_single else _names.FLOAT64
        return _names.COMPLEX64 if is_single else _names.COMPLEX128

    def norm_code(self) -> int:
        return _names.choice("norm", self.norm or "backward", ("backward", "ortho", "forward"))

    def arguments(self, x: Any, out: Any, place: str, stream: Any) -> _Arguments:
        norm = self.norm_code()
        src = _core.source(x, stream)
        axes, lengths = self.axes_and_lengths(src.shape)
        src, shape, real_length = _core.fft_shapes(src, self.kind, axes, lengths)
        dst = result_view(out, shape, self.dtype(src.dtype), place_near(place, src.place), stream)
        where = _names.place_code(place)
        where = _names.AUTO if where == _names.PINNED else where
        return dst, src, self.kind, axes, real_length, norm, where

    def __call__(self, x: Any, out: Any, place: str, stream: Any) -> Array:
        arguments = self.arguments(x, out, place, stream)
        _core.fft(*arguments, stream)
        return as_array(arguments[0], out)


def hermitian(transform: Transform, x: Any, out: Any, place: str, stream: Any) -> Array:
    """The transform of a Hermitian signal, or its inverse. Each is a real transform in the other
    direction, with the complex side conjugated."""
    opposite: Norm = ("forward", "ortho", "backward")[transform.norm_code()]
    transform = dataclasses.replace(transform, norm=opposite)
    if transform.kind == REAL_FORWARD:
        result = transform(x, out, place, stream)
        return compute("conj(z)", z=result, out=result, stream=stream)
    z = Array(_core.source(x, stream))
    if (code := z._ferry_view.dtype) >= _names.COMPLEX64:
        z = compute("conj(z)", z=z, dtype=_names.DTYPES[code], stream=stream)
    return transform(z, out, place, stream)
