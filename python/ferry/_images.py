"""The arguments that scipy.ndimage's functions share. Each mistake has SciPy's type of error."""

import operator
import warnings
from typing import Any

import numpy as np

from . import _core, _names
from ._array import Array
from ._core import View
from ._indexing import distinct_axes

CONSTANT, EDGE, REFLECT, SYMMETRIC, WRAP = range(5)
_MODES = {
    "constant": CONSTANT, "grid-constant": CONSTANT, "nearest": EDGE, "mirror": REFLECT,
    "reflect": SYMMETRIC, "grid-mirror": SYMMETRIC, "wrap": WRAP, "grid-wrap": WRAP,
}  # fmt: skip
_MOST_AXES = 8
_NEEDS_DOUBLE = ("int32", "uint32", "int64", "uint64", "float64", "complex128")


def mode_code(mode: Any) -> int:
    if not isinstance(mode, str) or mode not in _MODES:
        raise RuntimeError(f"mode must be one of {', '.join(_MODES)}, not {mode!r}")
    return _MODES[mode]


def real_value(cval: Any, src: View, is_used: bool) -> float:
    value = complex(cval) if is_used else 0j
    if np.iscomplexobj(cval) and not is_complex(src.dtype):
        raise ValueError(f"cval is {cval}, but the input is real")
    if value.imag:
        raise NotImplementedError(f"cval must be real, not {cval}")
    return value.real


def is_complex(dtype: int) -> bool:
    return dtype >= _names.COMPLEX64


def floating_type(*dtypes: int) -> int:
    """The type in which Ferry works on arrays of these types."""
    is_double = any(_names.DTYPES[dtype] in _NEEDS_DOUBLE for dtype in dtypes)
    return (_names.COMPLEX64 if any(map(is_complex, dtypes)) else _names.FLOAT32) + is_double


def for_each(what: str, value: Any, count: int) -> list[Any]:
    if isinstance(value, str) or not np.iterable(value):
        return [value] * count
    values = list(value)
    if len(values) != count:
        raise RuntimeError(f"{what} has {len(values)} entries, but there are {count} axes")
    return values


def axes_of(axes: Any, rank: int) -> tuple[int, ...]:
    return tuple(range(rank)) if axes is None else distinct_axes(axes, rank)


def spread(what: str, value: Any, axes: tuple[int, ...], rank: int, usual: Any) -> list[Any]:
    """An entry for each of an array's axes, from one for each of those that are listed."""
    listed = dict(zip(axes, for_each(what, value, len(axes)), strict=True))
    return [listed.get(axis, usual) for axis in range(rank)]


def whole(values: list[Any]) -> list[int]:
    """Beyond 64 bits a number is refused as the largest would be."""
    return [min(max(operator.index(value), -(2**62)), 2**62 + 1) for value in values]


def source(array: Any, stream: Any = None) -> View:
    if getattr(array, "ndim", 0) > _MOST_AXES:
        raise NotImplementedError(f"the array has {array.ndim} axes; the limit is {_MOST_AXES}")
    return _core.source(array, stream)


def on_host(array: Any) -> np.ndarray[Any, Any]:
    """A small argument, such as a matrix, which may be on a GPU."""
    view = None if isinstance(array, np.ndarray | list | tuple) else _core.existing(array, None)
    return np.asarray(array) if view is None else Array(view).numpy()


def is_column_major(view: View) -> bool:
    steps = [abs(step) for n, step in zip(view.shape, view.strides, strict=True) if n > 1 and step]
    return len(steps) > 1 and steps == sorted(set(steps))


def new_like(image: Any, src: View, shape: tuple[int, ...], dtype: int) -> Any:
    """An array of the input's kind. It has the input's order, so that nothing is transposed."""
    is_fortran = is_column_major(src)
    if src.place >= _names.FIRST_GPU or (isinstance(image, Array) and src.place != _names.STORED):
        return Array(_core.allocate(dtype, shape, is_fortran, src.place))
    return np.empty(shape, _names.numpy_dtype(dtype), "F" if is_fortran else "C")


class Output:
    """What `output=` asks for. `view` is to be written, and then `finish` gives the result."""

    def __init__(
        self,
        output: Any,
        image: Any,
        src: View,
        shape: tuple[int, ...],
        makes_complex: bool = False,
    ) -> None:
        makes_complex |= is_complex(src.dtype)
        self._swapped = None
        if output is None or not hasattr(output, "shape") or isinstance(output, type | np.dtype):
            self._array = new_like(
                image, src, shape, self._type_of(output, src.dtype, makes_complex)
            )
        elif tuple(output.shape) != shape:
            raise RuntimeError(f"output has the shape {output.shape}, but the result has {shape}")
        elif isinstance(output, np.ndarray) and not output.dtype.isnative:
            self._swapped, self._array = output, np.empty_like(output, output.dtype.name)
        else:
            self._array = output
        self.view = _core.destination(self._array, None)
        if makes_complex and not is_complex(self.view.dtype):
            raise RuntimeError(
                f"the result is complex, but output is {_names.DTYPES[self.view.dtype]}"
            )

    @staticmethod
    def _type_of(output: Any, usual: int, makes_complex: bool) -> int:
        if (
            isinstance(output, str)
            and output != "bfloat16"
            and np.dtype(output).kind not in "biufc"
        ):
            raise RuntimeError(f"output must be a numeric type, not {output}")
        dtype = usual if output is None else _names.dtype_code(output)
        if not makes_complex or is_complex(dtype) or isinstance(output, str):
            return dtype
        if output is not None:
            warnings.warn("promoting specified output dtype to complex", stacklevel=4)
        return floating_type(dtype, _names.COMPLEX64)

    def finish(self) -> Any:
        if self._swapped is None:
            return self._array
        self._swapped[...] = self._array
        return self._swapped
