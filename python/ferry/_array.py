import functools
import math
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import _core, _names
from ._indexing import distinct_axes, select, whole_numbers
from ._names import DLPACK_CPU, DLPACK_CUDA

_BLOCKING, _LEGACY_STREAM = 0, 1
_MOST_SHOWN = 64
# PyTorch would abort the process, and a copy in its place would lose what is written to it.
_FLIPPED = "PyTorch takes no negative strides; give it the array's .copy()"


def _dense_copy(view: _core.View, place: int) -> _core.View:
    result = _core.allocate(view.dtype, view.shape, False, place)
    _core.copy(result, view)
    return result


def _in_place(operation: np.ufunc) -> Callable[["Array", Any], "Array"]:
    """Without such a method, Python would bind the name to a new array of the other operand's."""

    def method(self: "Array", other: Any) -> "Array":
        if not isinstance(other, int | float | complex):
            other = Array(_core.source(other, None)).numpy()
        values = self.numpy()
        self[...] = operation(values, other, out=values)
        return self

    return method


class Array:
    """An array on a GPU or on the host, from ferry.empty, zeros or asarray.

    Indexing gives a view, and a view or an export keeps the memory alive.
    """

    __slots__ = ("__weakref__", "_ferry_view")

    def __init__(self, view: _core.View) -> None:
        if not isinstance(view, _core.View):
            raise TypeError("make an Array with ferry.asarray, ferry.empty or ferry.zeros")
        self._ferry_view = view

    @property
    def shape(self) -> tuple[int, ...]:
        return self._ferry_view.shape

    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes."""
        return self._ferry_view.strides

    @property
    def dtype(self) -> np.dtype[Any]:
        return _names.numpy_dtype(self._ferry_view.dtype)

    @property
    def place(self) -> str:
        """One of cpu, pinned and cuda:N."""
        return _names.place_name(self._ferry_view.place)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def T(self) -> "Array":
        return self.transpose()

    def transpose(self, *axes: Any) -> "Array":
        """A view with the axes in this order, or reversed."""
        given = axes[0] if len(axes) == 1 else axes or None
        order = range(self.ndim)[::-1] if given is None else distinct_axes(given, self.ndim)
        if len(order) != self.ndim:
            raise ValueError(f"the array has {self.ndim} axes, but {len(order)} were given")
        shape, strides = ([values[a] for a in order] for values in (self.shape, self.strides))
        return Array(self._ferry_view.derive(0, shape, strides))

    def reshape(self, *shape: Any) -> "Array":
        """A view where the strides allow it, and otherwise a copy. One length may be -1."""
        given = whole_numbers(shape[0] if len(shape) == 1 else shape)
        known = math.prod(n for n in given if n != -1)
        lengths = [self.size // known if n == -1 and known else n for n in given]
        if given.count(-1) > 1 or min(lengths, default=0) < 0 or math.prod(lengths) != self.size:
            raise ValueError(f"cannot reshape an array of shape {self.shape} into {given}")
        try:
            return Array(self._ferry_view.reshape(lengths))
        except (ValueError, NotImplementedError):
            return Array(_dense_copy(self._ferry_view, self._ferry_view.place).reshape(lengths))

    def copy(self) -> "Array":
        """A dense copy in the same place."""
        return Array(_dense_copy(self._ferry_view, self._ferry_view.place))

    def numpy(self) -> np.ndarray[Any, Any]:
        """A NumPy view of host memory, or a copy of a GPU's."""
        view = self._ferry_view
        if self._is_on_gpu:
            view = _dense_copy(view, _names.HOST)
        view.share(_BLOCKING)
        fields = {**Array(view)._fields(), "typestr": f"|V{self.dtype.itemsize}"}
        return np.asarray(types.SimpleNamespace(__array_interface__=fields, owner=view)).view(
            self.dtype
        )

    def __getitem__(self, key: Any) -> "Array":
        return Array(select(self._ferry_view, key))

    def __setitem__(self, key: Any, value: Any) -> None:
        """Broadcasts, and converts by Ferry's rule: it rounds and saturates."""
        _core.copy(select(self._ferry_view, key), value, casting="unsafe")

    __iadd__, __isub__ = _in_place(np.add), _in_place(np.subtract)
    __imul__, __itruediv__ = _in_place(np.multiply), _in_place(np.true_divide)
    __ifloordiv__, __imod__ = _in_place(np.floor_divide), _in_place(np.remainder)
    __ipow__, __imatmul__ = _in_place(np.power), _in_place(np.matmul)
    __ilshift__, __irshift__ = _in_place(np.left_shift), _in_place(np.right_shift)
    __iand__, __ior__ = _in_place(np.bitwise_and), _in_place(np.bitwise_or)
    __ixor__ = _in_place(np.bitwise_xor)

    def __copy__(self) -> "Array":
        return self.copy()

    def __deepcopy__(self, memo: object) -> "Array":
        return self.copy()

    def __reduce__(self) -> tuple[Callable[..., "Array"], tuple[Any, ...]]:
        """A call of ferry.asarray. A GPU's array loads on whatever that machine has."""
        from ._create import asarray

        code = self._ferry_view.dtype
        values = asarray(self, "float32" if code == _names.BFLOAT16 else None, place="cpu").numpy()
        load = functools.partial(
            asarray, place="auto" if self._is_on_gpu else self.place, copy=True
        )
        return load, (values, _names.DTYPES[code])

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array with no axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator["Array"]:
        return map(self.__getitem__, range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __int__(self) -> int:
        return int(self.numpy())

    def __float__(self) -> float:
        return float(self.numpy())

    def __complex__(self) -> complex:
        return complex(self.numpy())

    def __eq__(self, other: object) -> Any:
        """Compares the values on the host. Python's default would quietly compare identities."""
        return self.numpy() == other

    def __ne__(self, other: object) -> Any:
        return self.numpy() != other

    def __repr__(self) -> str:
        code, values = self._ferry_view.dtype, ""
        if self.size <= _MOST_SHOWN and code != _names.BFLOAT16:
            values = np.array2string(self.numpy(), separator=", ", prefix="ferry.Array(") + ", "
        dtype = _names.DTYPES[code]
        return f"ferry.Array({values}shape={self.shape}, dtype={dtype}, place={self.place!r})"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if self._is_on_gpu and copy is False:
            raise ValueError("an array on a GPU must be copied to become a NumPy array")
        return np.array(self.numpy(), dtype, copy=None if self._is_on_gpu else copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        gpu = self._ferry_view.place - _names.FIRST_GPU
        return (DLPACK_CUDA, gpu) if self._is_on_gpu else (DLPACK_CPU, 0)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        view, here = self._ferry_view, self.__dlpack_device__()
        device, number = dl_device or here
        moves = (device, number) != here
        if moves and (copy is False or device not in (DLPACK_CPU, DLPACK_CUDA)):
            raise BufferError(f"the array is on DLPack device {here}, not {dl_device}")
        if moves or copy:
            view = _dense_copy(
                view, _names.FIRST_GPU + number if device == DLPACK_CUDA else _names.HOST
            )
        elif self._is_flipped and sys._getframe(1).f_globals.get("__name__", "").startswith(
            "torch."
        ):
            raise BufferError(_FLIPPED)
        view.share((stream or _LEGACY_STREAM) if device == DLPACK_CUDA else _BLOCKING)
        return view.capsule(max_version is not None and max_version[0] >= 1, bool(moves or copy))

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if not self._is_on_gpu or self._ferry_view.dtype == _names.BFLOAT16:
            raise AttributeError("only a GPU's arrays of NumPy's types have this interface")
        if self._is_flipped and _core.is_called_by_pytorch():
            raise BufferError(_FLIPPED)
        self._ferry_view.share(_LEGACY_STREAM)
        fields = {**self._fields(), "typestr": self.dtype.str, "stream": _LEGACY_STREAM}
        if not self.size:
            return {**fields, "data": (0, self._ferry_view.is_read_only), "strides": None}
        return fields if self._is_flipped else {**fields, "strides": tuple(map(abs, self.strides))}

    @property
    def _is_flipped(self) -> bool:
        axes = zip(self.shape, self.strides, strict=True)
        return any(length > 1 and stride < 0 for length, stride in axes) and self.size > 0

    @property
    def _is_on_gpu(self) -> bool:
        return self._ferry_view.place >= _names.FIRST_GPU

    def _fields(self) -> dict[str, Any]:
        view = self._ferry_view
        data = view.address, view.is_read_only
        return {"version": 3, "shape": view.shape, "strides": view.strides, "data": data}
