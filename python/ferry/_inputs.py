"""The rarer kinds of argument, for which the extension calls back into Python."""

import math
from typing import Any

import numpy as np

from . import _names

Fields = tuple[int, int, tuple[int, ...], tuple[int, ...], bool, int | None]


def handle_of(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        stream = stream.__cuda_stream__()[1]
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or isinstance(handle, bool) or not 0 <= handle < 2**64:
        raise TypeError(f"stream must be a CUDA stream or its handle, not {stream!r}")
    return handle


def interface_of(array: Any) -> Fields | None:
    """The address, type, shape, strides, read-only flag and stream, where there is an interface."""
    if isinstance(array, np.ndarray) and array.dtype.name == "bfloat16":
        fields, dtype = array.__array_interface__, array.dtype
    elif hasattr(array, "__cuda_array_interface__"):
        fields = array.__cuda_array_interface__
        dtype = np.dtype(fields["typestr"])
    else:
        return None
    if fields.get("mask") is not None:
        raise TypeError("Ferry cannot copy an array with a mask")
    if not dtype.isnative:
        raise TypeError(f"the array's type {dtype.str} is not in this machine's byte order")
    shape = tuple(fields["shape"])
    dense = [dtype.itemsize * math.prod(shape[a + 1 :]) for a in range(len(shape))]
    strides = tuple(fields.get("strides") or dense)
    if len(strides) != len(shape):
        raise ValueError(f"the array has the shape {shape} but the strides {strides}")
    address, is_read_only = fields["data"]
    code = _names.dtype_code(dtype)
    return address or 0, code, shape, strides, bool(is_read_only), fields.get("stream")


def as_numpy(value: Any, like: int, casting: Any) -> np.ndarray[Any, Any]:
    if isinstance(value, int | float | complex) and like and casting != "unsafe":
        # As in NumPy, a Python number takes the destination's type if it can.
        scalar = np.empty((), _names.DTYPES[_names.FLOAT64 if like == _names.BFLOAT16 else like])
        np.copyto(scalar, value, casting=casting)
        return scalar
    array = np.asarray(value)
    if array.dtype.kind == "O":
        raise TypeError(f"an object of type {type(value).__name__} is not an array of numbers")
    return array.astype(_names.numpy_dtype(_names.dtype_code(array.dtype)), copy=False)


def why_not_destination(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"Ferry cannot write the type {value.dtype}: only numbers in native byte order"
    return f"the destination must be an array, not {type(value).__name__}"
