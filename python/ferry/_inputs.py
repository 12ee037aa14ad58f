"""The rarer kinds of argument, for which the extension calls back into Python."""

import contextlib
import math
import numbers
import sys
from typing import Any

import numpy as np

from . import _core, _names

Fields = tuple[int, int, tuple[int, ...], tuple[int, ...], bool, int | None]


def handle_of(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        stream = stream.__cuda_stream__()[1]
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or isinstance(handle, bool) or not 0 <= handle < 2**64:
        raise TypeError(f"stream must be a CUDA stream or its handle, not {stream!r}")
    return handle


def _its_gpu(array: Any, number: int) -> Any:
    """PyTorch and CuPy export an array properly only while its GPU is their current one."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(array, torch.Tensor):
        return torch.cuda.device(number)
    if cupy and isinstance(array, cupy.ndarray):
        return cupy.cuda.Device(number)
    return contextlib.nullcontext()


def _export(array: Any, stream: int | None) -> object:
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 1))
    except TypeError:
        return array.__dlpack__(stream=stream)


def capsule_of(array: Any, stream: int) -> object:
    device, number = array.__dlpack_device__()
    if device not in (_names.DLPACK_CUDA, _names.DLPACK_MANAGED):
        return _export(array, None)
    with _its_gpu(array, number):
        return _export(array, stream)


def outside_autograd(tensor: Any) -> Any:
    """Under no_grad a tensor that requires a gradient is like any other."""
    return tensor if sys.modules["torch"].is_grad_enabled() else tensor.detach()


def resolved(x: Any) -> Any:
    """A copy of a tensor whose conjugation or negation is still pending, or else x itself."""
    torch = sys.modules.get("torch")
    is_tensor = torch and isinstance(x, torch.Tensor)
    return x.resolve_conj().resolve_neg() if is_tensor else x


def count_write(tensor: Any) -> None:
    """Lets autograd see that a tensor it saved has changed."""
    sys.modules["torch"].autograd.graph.increment_version(tensor)


def is_opaque_scalar(value: Any) -> bool:
    """NumPy's times, and the scalars of added types, offer their raw bytes as a buffer."""
    return isinstance(value, np.generic) and value.dtype.kind not in "biufcS"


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


def _exact_integers(value: Any, rounded: np.ndarray[Any, Any], dtype: str) -> np.ndarray[Any, Any]:
    """NumPy has made doubles of a list, which round its integers beyond 2**53."""
    result, limits = np.empty(rounded.shape, dtype), np.iinfo(dtype)
    _core.copy(result, rounded, casting="unsafe")
    items = np.array(value, object)
    for at in np.flatnonzero(np.abs(rounded) >= 2**53):
        if isinstance(item := np.asarray(items.flat[at]).item(), int):
            result.flat[at] = min(max(item, limits.min), limits.max)
    return result


def as_numpy(value: Any, like: int, casting: Any) -> np.ndarray[Any, Any]:
    if isinstance(value, int | float | complex) and like and casting != "unsafe":
        # As in NumPy, a Python number takes the destination's type if it can.
        scalar = np.empty((), _names.DTYPES[_names.FLOAT64 if like == _names.BFLOAT16 else like])
        np.copyto(scalar, value, casting=casting)
        return scalar
    array = np.asarray(value)
    if array.dtype.kind == "O":
        if not like or not all(isinstance(item, numbers.Real) for item in array.flat):
            raise TypeError(f"an object of type {type(value).__name__} is not an array of numbers")
        array = array.astype(float)
    is_whole = casting == "unsafe" and _names.DTYPES[like] in ("int64", "uint64")
    if is_whole and array.dtype == float and (np.abs(array) >= 2**53).any():
        return _exact_integers(value, array, _names.DTYPES[like])
    return array.astype(_names.numpy_dtype(_names.dtype_code(array.dtype)), copy=False)


def why_not_destination(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"Ferry cannot write the type {value.dtype}: only numbers in native byte order"
    return f"the destination must be an array, not {type(value).__name__}"
