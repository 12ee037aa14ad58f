"""Arrays with a shape, a type and slicing, but no memory to point at, such as h5py's and Zarr's."""

import contextlib
import numbers
import os
import sys
import threading
from collections.abc import Hashable
from typing import Any

import numpy as np

from . import _core, _names
from ._array import Array

# The netCDF library is not thread-safe, even between files, and its module lets go of the GIL.
_NETCDF_LOCK = threading.Lock()


def _is_from(array: Any, module: str, name: str) -> bool:
    return isinstance(array, getattr(sys.modules.get(module), name, ()))


def holds_lock_of_h5py() -> bool:
    """As this thread does while it iterates over a group's items, or visits them."""
    objects = sys.modules.get("h5py._objects")
    return objects is not None and bool(objects.phil._is_owned())


def _identity(array: Any) -> Hashable:
    """The same for two objects that are one dataset, so that their overlap is seen."""
    if _is_from(array, "h5py", "Dataset"):
        info = sys.modules["h5py"].h5o.get_info(array.id)
        return "h5py", info.fileno, info.addr
    if _is_from(array, "zarr", "Array"):
        root = getattr(array.store, "root", getattr(array.store, "path", None))
        if isinstance(root, str | os.PathLike) and os.path.isdir(root):
            return os.path.realpath(os.path.join(root, array.path))
        return str(array.store), array.path
    return id(array)


def _chunks(array: Any) -> tuple[int, ...]:
    """A shard is rewritten whole, and Dask lists the lengths of all its chunks."""
    for name in ("shards", "chunksize", "chunks"):
        lengths: Any = getattr(array, name, None)
        if _are_lengths(lengths) and len(lengths) == len(array.shape):
            return tuple(map(int, lengths))
    return ()


def _are_lengths(values: Any) -> bool:
    return isinstance(values, tuple | list) and all(isinstance(n, numbers.Integral) for n in values)


def _is_writable(array: Any) -> bool:
    if _is_from(array, "h5py", "Dataset"):
        return bool(array.file.mode != "r")
    return hasattr(type(array), "__setitem__") and getattr(array, "read_only", False) is not True


class Adapter:
    """What the extension calls to read and write the boxes of such an array."""

    def __init__(self, array: Any, dtype: int) -> None:
        self.dtype, self.shape, self.chunks = dtype, tuple(map(int, array.shape)), _chunks(array)
        self.is_writable = _is_writable(array)
        self._key = _identity(array), self.dtype, self.shape
        self._source = self._destination = array
        is_netcdf = _is_from(array, "netCDF4", "Variable")
        self._lock = _NETCDF_LOCK if is_netcdf else contextlib.nullcontext()

    def absorb(self, other: "Adapter") -> bool:
        """Whether the other is of the same array. If so, its newer handle serves from now on."""
        if self._key != other._key:
            return False
        self._source = other._source
        self._destination = other._destination if other.is_writable else self._destination
        return True

    def read(self, box: _core.View, origin: tuple[int, ...]) -> None:
        values, key = Array(box).numpy(), _key_of(box, origin)
        if _is_from(self._source, "h5py", "Dataset") and key:
            self._source.read_direct(values, key)
            return
        with self._lock:
            given = np.asarray(self._source[key])
        if given.shape != values.shape or not np.can_cast(given.dtype, values.dtype):
            raise TypeError(
                f"a slice of the {type(self._source).__name__} is {given.dtype} {given.shape}, "
                f"and not {values.dtype} {values.shape}"
            )
        _core.copy(box, given)

    def write(self, box: _core.View, origin: tuple[int, ...]) -> None:
        values = Array(box).numpy()
        # Any other array might keep the values, whose memory is the next box's too.
        is_done_with_them = _is_from(self._destination, "h5py", "Dataset")
        with self._lock:
            self._destination[_key_of(box, origin)] = values if is_done_with_them else values.copy()


def _key_of(box: _core.View, origin: tuple[int, ...]) -> tuple[slice, ...]:
    return tuple(slice(at, at + n) for at, n in zip(origin, box.shape, strict=True))


def _is_store(array: Any) -> bool:
    """NumPy has a view of what lies in memory, xarray's too. The slices of pandas may be labels."""
    is_in_memory = hasattr(array, "__array_interface__") or getattr(array, "_in_memory", False)
    is_sliced = _are_lengths(getattr(array, "shape", None)) and hasattr(array, "dtype")
    return is_sliced and not is_in_memory and not hasattr(array, "iloc")


def adapter_of(array: Any) -> Adapter | None:
    """None for what NumPy should convert instead."""
    if not _is_store(array):
        return None
    dtype = array.dtype
    # The type that nibabel and netCDF4 name is the file's, but their slices are scaled.
    if array.shape and hasattr(array, "__array__") and not hasattr(array, "chunks"):
        try:
            dtype = np.asarray(array[(slice(0, 0),) * len(array.shape)]).dtype
        except Exception:  # it takes no such slices
            return None
    try:
        return Adapter(array, _names.dtype_code(dtype))
    except TypeError:
        return None
