"""Files as arrays: TIFF, HDF5, Zarr, .mat, .npy and others."""

import contextlib
import dataclasses
import errno
import numbers
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from . import _core, _names
from ._array import Array
from ._create import Order
from ._indexing import ShapeLike, lengths_of, whole_numbers
from ._inputs import resolved

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


@dataclasses.dataclass(frozen=True)
class ArrayInfo:
    """One thing in a file. `kind` says what it is, unless it is an array that Ferry reads."""

    name: str
    kind: str
    dtype: str
    shape: tuple[int, ...]
    order: Order
    chunks: tuple[int, ...] | None
    spacing: tuple[float, ...] | None
    unit: str
    compression: str


def _encoded(path: Path, *texts: str | None) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded or any("\0" in text for text in texts if text):
        raise ValueError("a path or a name has a null character")
    return encoded


@contextlib.contextmanager
def _naming_a_missing_file() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if str(error).endswith(os.strerror(errno.ENOENT)):
            raise FileNotFoundError(errno.ENOENT, str(error)) from None
        raise


def _is_fortran(order: Order) -> bool:
    return bool(_names.choice("order", order, ("C", "F")))


def open(
    path: Path,
    name: str | None = None,
    *,
    shape: ShapeLike | None = None,
    dtype: Any = None,
    order: Order = "C",
    offset: int = 0,
) -> Array:
    """A file's array, which is read-only, and is read only as far as a call needs its values.

    With no name it is the only array, or the one obvious volume. The path may also be a folder or a
    pattern of TIFF slices. A raw file needs `shape`, in which -1 on the slowest axis takes all
    there is, and `dtype`, such as ">u2".
    """
    if (shape is None) != (dtype is None):
        raise ValueError("a raw file needs both its shape and its dtype")
    code = 0 if dtype is None else _names.dtype_code(dtype)
    is_swapped = (
        str(dtype).removeprefix("torch.") not in _names.DTYPES and not np.dtype(dtype).isnative
    )
    lengths = () if shape is None else whole_numbers(shape)
    with _naming_a_missing_file():
        encoded = _encoded(path, name)
        return Array(
            _core.open_file(encoded, name, code, lengths, _is_fortran(order), is_swapped, offset)
        )


def info(path: Path) -> list[ArrayInfo]:
    """What a file holds. No values are read."""
    with _naming_a_missing_file():
        listed = _core.list_arrays(_encoded(path))
    return [
        ArrayInfo(
            name, kind, _names.DTYPES[code], shape, "F" if is_fortran else "C",
            chunks if any(chunks) else None, tuple(spacing) if any(spacing) else None, unit, codecs,
        )
        for name, kind, code, shape, is_fortran, chunks, spacing, unit, codecs in listed
    ]  # fmt: skip


def _for_each_axis(what: str, values: Any, rank: int) -> list[Any]:
    each = (
        [values or 0] * rank if values is None or isinstance(values, numbers.Real) else list(values)
    )
    if len(each) != rank:
        raise ValueError(f"{what} has {len(each)} numbers, but the array has {rank} axes")
    return each


@contextlib.contextmanager
def create(
    path: Path,
    shape: ShapeLike,
    dtype: Any = float,
    name: str | None = None,
    *,
    order: Order = "C",
    chunks: ShapeLike | None = None,
    spacing: float | Sequence[float] | None = None,
    unit: str = "",
    format: str | None = None,
) -> Iterator[Array]:
    """Gives an array of zeros in a new file, which gets its name at the end of the `with`.

    After an exception there is no new file, and an old one is as it was. The path's ending says the
    format, unless `format` is tiff, hdf5, zarr, mat, npy or raw.
    """
    lengths = lengths_of(shape)
    chunk = whole_numbers(_for_each_axis("chunks", chunks, len(lengths)))
    steps = [float(step) for step in _for_each_axis("spacing", spacing, len(lengths))]
    encoded, code = _encoded(path, name, unit, format), _names.dtype_code(dtype)
    with _naming_a_missing_file():
        view = _core.create_file(
            encoded, code, lengths, name, _is_fortran(order), chunk, steps, unit, format
        )
    try:
        yield Array(view)
    except BaseException:
        _core.close_file(view, False)
        raise
    _core.close_file(view, True)


def save(
    path: Path,
    x: Any,
    name: str | None = None,
    *,
    order: Order | None = None,
    chunks: ShapeLike | None = None,
    spacing: float | Sequence[float] | None = None,
    unit: str | None = None,
    format: str | None = None,
) -> None:
    """Writes any array to a file, as `create` does. A view of an opened file keeps its spacing."""
    array = Array(_core.source(resolved(x), None))
    view = array._ferry_view
    steps = [abs(stride) for n, stride in zip(view.shape, view.strides, strict=True) if n > 1]
    is_fortran = len(steps) > 1 and steps[0] > 0 and steps == sorted(steps)
    with create(
        path,
        view.shape,
        _names.DTYPES[view.dtype],
        name,
        order=order or ("F" if is_fortran else "C"),
        chunks=chunks,
        spacing=array.spacing if spacing is None else spacing,
        unit=array.unit if unit is None else unit,
        format=format,
    ) as out:
        _core.copy(out, array)
