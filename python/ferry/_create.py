"""New arrays."""

from typing import Any, Literal

from . import _core, _names
from ._array import Array
from ._indexing import ShapeLike, lengths_of
from ._inputs import as_numpy, resolved

Order = Literal["C", "F"]


def empty(
    shape: ShapeLike, dtype: Any = float, *, order: Order = "C", place: str = "auto"
) -> Array:
    """A dense array that is not initialised. The place is auto, cpu, pinned or cuda:N."""
    lengths = lengths_of(shape)
    is_fortran = bool(_names.choice("order", order, ("C", "F")))
    return Array(
        _core.allocate(_names.dtype_code(dtype), lengths, is_fortran, _names.place_code(place))
    )


def zeros(
    shape: ShapeLike, dtype: Any = float, *, order: Order = "C", place: str = "auto"
) -> Array:
    """A dense array of zeros."""
    array = empty(shape, dtype, order=order, place=place)
    fill(array._ferry_view, 0, None)
    return array


def fill(view: _core.View, value: float, stream: Any) -> None:
    """A padding of nothing, which needs no upload."""
    line = view if view.shape else view.reshape([1])
    _core.pad(line, line.derive(0, [0] * len(line.shape), line.strides), (), 0, value, stream)


def place_near(place: str, source: int) -> int:
    """Work and results stay on their source's GPU unless they are told otherwise."""
    code = _names.place_code(place)
    return source if code == _names.AUTO and source >= _names.FIRST_GPU else code


def asarray(
    x: Any, dtype: Any = None, *, place: str = "auto", copy: bool | None = None, stream: Any = None
) -> Array:
    """x in that place and type: a view if it is already there, and otherwise a dense copy.

    With place="auto", host memory is copied even where there is no GPU, so that a program behaves
    the same on both kinds of machine. Values convert by Ferry's rule: they round and saturate.

    With place="stored", an h5py or Zarr array is not read, and nor are views of it until a call
    needs their values.
    """
    code = 0 if dtype is None else _names.dtype_code(dtype)
    view = _core.existing(x if copy is False else resolved(x), stream)
    if view is None:
        view = _core.source(as_numpy(x, code, "unsafe"), stream)
        if copy is False:
            raise ValueError("x is not an array in native byte order, so it must be copied")
    code = code or view.dtype
    if place == "stored" and (view.place != _names.STORED or code != view.dtype or copy):
        raise ValueError("place='stored' takes an array such as h5py's, with no copy or conversion")
    wanted = _names.STORED if place == "stored" else place_near(place, view.place)
    is_there = wanted == view.place or (wanted, view.place) == (_names.HOST, _names.PINNED)
    if not is_there and (isinstance(x, Array) or copy is False):
        is_there = _core.resolve_place(wanted) == view.place
    if is_there and code == view.dtype and not copy:
        view.adopt()
        return x if isinstance(x, Array) else Array(view)
    if copy is False:
        raise ValueError("the array is in another place or has another type, so it must be copied")
    result = _core.allocate(code, view.shape, False, wanted)
    _core.copy(result, view, casting="unsafe", stream=stream)
    return Array(result)


def result_view(
    out: Any, shape: tuple[int, ...], dtype: int, place: int, stream: Any, order: Order = "C"
) -> _core.View:
    """The caller's `out`, which must have the shape, or else a new array."""
    if out is None:
        return empty(
            shape, _names.DTYPES[dtype], order=order, place=_names.place_name(place)
        )._ferry_view
    view = _core.destination(out, stream)
    if view.shape != shape:
        raise ValueError(f"out has the shape {view.shape}, but the result has {shape}")
    return view
