import functools
import math
import operator
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import _arithmetic, _core, _names
from ._indexing import distinct_axes, mask_of, select, whole_numbers
from ._names import DLPACK_CPU, DLPACK_CUDA

_BLOCKING, _LEGACY_STREAM = 0, 1
_MOST_SHOWN = 64
# PyTorch would abort the process, and a copy in its place would lose what is written to it.
_FLIPPED = "PyTorch takes no negative strides; give it the array's .copy()"
# NumPy would have Array's own methods do these, and so give no NumPy array.
_DELEGATED = {
    np.sum, np.mean, np.min, np.max, np.amin, np.amax, np.argmin, np.argmax, np.any, np.all,
    np.real, np.imag,
}  # fmt: skip

_Operator = Callable[["Array", Any], "Array"]


def _dense_copy(view: _core.View, place: int) -> _core.View:
    return _arithmetic.copy_as(view, view.dtype, place)


def _unary(operation: np.ufunc) -> Callable[["Array"], "Array"]:
    return lambda self: Array(_arithmetic.unary(operation, self._ferry_view))


def _binary(operation: np.ufunc, is_reflected: bool = False) -> _Operator:
    def method(self: "Array", other: Any) -> Any:
        try:
            value = other._ferry_view if type(other) is Array else _arithmetic.operand_of(other)
        except TypeError:
            return NotImplemented
        if is_reflected:
            return Array(_arithmetic.binary(operation, value, self._ferry_view))
        return Array(_arithmetic.binary(operation, self._ferry_view, value))

    return method


def _in_place_on_host(operation: np.ufunc) -> _Operator:
    """Without such a method, Python would bind the name to a new array of the other operand's."""

    def method(self: "Array", other: Any) -> "Array":
        if not isinstance(other, int | float | complex):
            other = Array(_core.source(other, None)).numpy()
        values = self.numpy()
        self[...] = operation(values, other, out=values)
        return self

    return method


def _operators(operation: np.ufunc) -> tuple[_Operator, _Operator, _Operator]:
    """The plain, the reflected and the in-place one."""

    def in_place(self: "Array", other: Any) -> "Array":
        view = self._ferry_view
        try:
            _arithmetic.binary(operation, view, _arithmetic.operand_of(other), view)
        except NotImplementedError:
            # These operators work without NVRTC too.
            return _in_place_on_host(operation)(self, other)
        return self

    return _binary(operation), _binary(operation, True), in_place


def as_array(view: _core.View, out: Any) -> "Array":
    if out is not None:
        view.adopt()
    return out if isinstance(out, Array) else Array(view)


def _total(name: str) -> Callable[..., "Array"]:
    def method(
        self: "Array", axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False
    ) -> "Array":
        return as_array(_arithmetic.reduce(name, self._ferry_view, axis, dtype, out, keepdims), out)

    method.__doc__ = f"As numpy.ndarray.{name}, but a single value is an array with no axes."
    return method


def _extreme(name: str) -> Callable[..., "Array"]:
    def method(self: "Array", axis: Any = None, out: Any = None, keepdims: bool = False) -> "Array":
        return as_array(_arithmetic.reduce(name, self._ferry_view, axis, None, out, keepdims), out)

    method.__doc__ = _total(name).__doc__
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
        """One of cpu, pinned, stored and cuda:N."""
        return _names.place_name(self._ferry_view.place)

    @property
    def spacing(self) -> tuple[float, ...] | None:
        """Between the voxels of a view of a file, in `unit`. An axis that has none gets 0."""
        spacing = _core.spacing_of(self._ferry_view)[0]
        return tuple(spacing) if any(spacing) else None

    @property
    def unit(self) -> str:
        """Of the spacing, such as "um" or "mm". It may be empty."""
        return _core.spacing_of(self._ferry_view)[1]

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
        """A dense copy in the same place, or of a stored array on the host."""
        return Array(_dense_copy(self._ferry_view, self._ferry_view.place))

    def numpy(self) -> np.ndarray[Any, Any]:
        """A NumPy view of host memory, or a copy of any other array."""
        view = self._ferry_view
        if not self._is_on_host:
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
        view = self._ferry_view
        mask = mask_of(view, key)
        if mask is None:
            _core.copy(select(view, key), value, casting="unsafe")
            return
        values = _core.source(value, None, view.dtype)
        masked = len(mask.shape)
        lengths = values.shape[: max(len(values.shape) - (self.ndim - masked), 0)]
        if all(n == 1 for n in lengths):
            where = select(mask, (..., *[None] * (self.ndim - masked)))
            _core.copy(view, values, casting="unsafe", where=where)
            return
        # One value for each true element takes a running count, which NumPy keeps.
        whole = self.numpy()
        whole[Array(mask).numpy()] = Array(
            _arithmetic.copy_as(values, view.dtype, _names.HOST)
        ).numpy()
        _core.copy(view, whole)

    def astype(self, dtype: Any, *, copy: bool = True) -> "Array":
        """As in NumPy, and unlike asarray, it truncates towards zero and integers wrap."""
        code = _names.dtype_code(dtype)
        if code == self._ferry_view.dtype and not copy:
            return self
        return Array(_arithmetic.convert(self._ferry_view, code))

    @property
    def real(self) -> "Array":
        """A view."""
        return Array(_arithmetic.part(self._ferry_view, False)) if self._is_complex else self

    @property
    def imag(self) -> "Array":
        """A view, or for a real array new zeros."""
        if self._is_complex:
            return Array(_arithmetic.part(self._ferry_view, True))
        return Array(_core.evaluate("imag(a)", (self._ferry_view,), self._ferry_view.dtype))

    def conj(self) -> "Array":
        """A new array."""
        return Array(_core.evaluate("conj(a)", (self._ferry_view,), self._ferry_view.dtype))

    conjugate = conj
    sum, mean = _total("sum"), _total("mean")
    min, max, any, all = _extreme("min"), _extreme("max"), _extreme("any"), _extreme("all")
    argmin, argmax = _extreme("argmin"), _extreme("argmax")

    __neg__, __pos__ = _unary(np.negative), _unary(np.positive)
    __abs__, __invert__ = _unary(np.absolute), _unary(np.invert)
    __lt__, __le__ = _binary(np.less), _binary(np.less_equal)
    __gt__, __ge__ = _binary(np.greater), _binary(np.greater_equal)
    __add__, __radd__, __iadd__ = _operators(np.add)
    __sub__, __rsub__, __isub__ = _operators(np.subtract)
    __mul__, __rmul__, __imul__ = _operators(np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operators(np.true_divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators(np.floor_divide)
    __mod__, __rmod__, __imod__ = _operators(np.remainder)
    __pow__, __rpow__, __ipow__ = _operators(np.power)
    __lshift__, __rlshift__, __ilshift__ = _operators(np.left_shift)
    __rshift__, __rrshift__, __irshift__ = _operators(np.right_shift)
    __and__, __rand__, __iand__ = _operators(np.bitwise_and)
    __or__, __ror__, __ior__ = _operators(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _operators(np.bitwise_xor)
    __imatmul__ = _in_place_on_host(np.matmul)

    def __array_function__(self, function: Any, _: Any, args: Any, kwargs: Any) -> Any:
        def on_host(name: str, value: Any) -> Any:
            is_taken = function in _DELEGATED and name != "out" and isinstance(value, Array)
            return value.numpy() if is_taken else value

        args = (*(on_host("", value) for value in args[:1]), *args[1:])
        kwargs = {name: on_host(name, value) for name, value in kwargs.items()}
        return np.empty(0).__array_function__(function, (), args, kwargs)

    def __copy__(self) -> "Array":
        return self.copy()

    def __deepcopy__(self, memo: object) -> "Array":
        return self.copy()

    def __reduce__(self) -> tuple[Callable[..., "Array"], tuple[Any, ...]]:
        """A call of ferry.asarray. A GPU's array loads on whatever that machine has."""
        from ._create import asarray

        code = self._ferry_view.dtype
        values = asarray(self, "float32" if code == _names.BFLOAT16 else None, place="cpu").numpy()
        place = self.place if self._is_on_host else "auto" if self._is_on_gpu else "cpu"
        load = functools.partial(asarray, place=place, copy=True)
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

    def __index__(self) -> int:
        if self.shape:
            raise TypeError("only an array with no axes is an index")
        return operator.index(self.numpy())

    def __format__(self, spec: str) -> str:
        return format(self.numpy(), spec) if spec else str(self)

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
        if not self._is_on_host and copy is False:
            raise ValueError(
                "an array on a GPU or in a store must be copied to become a NumPy array"
            )
        return np.array(self.numpy(), dtype, copy=copy if self._is_on_host else None)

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
        if view.place == _names.STORED and copy is False:
            raise BufferError("an array in a store must be copied to be exported")
        moves = (device, number) != here or view.place == _names.STORED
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
    def _is_complex(self) -> bool:
        return self._ferry_view.dtype >= _names.COMPLEX64

    @property
    def _is_on_gpu(self) -> bool:
        return self._ferry_view.place >= _names.FIRST_GPU

    @property
    def _is_on_host(self) -> bool:
        return self._ferry_view.place in (_names.HOST, _names.PINNED)

    def _fields(self) -> dict[str, Any]:
        view = self._ferry_view
        data = view.address, view.is_read_only
        return {"version": 3, "shape": view.shape, "strides": view.strides, "data": data}
