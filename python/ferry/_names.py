"""Between Python's names for types, places and modes, and the C library's numbers."""

import functools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

DTYPES = (
    "", "bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64",
    "float16", "bfloat16", "float32", "float64", "complex64", "complex128",
)  # fmt: skip
ITEM_SIZES = (0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 8, 16)
BOOL = 1
FLOAT16, BFLOAT16, FLOAT32, FLOAT64, COMPLEX64, COMPLEX128 = range(10, 16)
AUTO, HOST, PINNED, STORED, FIRST_GPU = 0, 0x1000, 0x1001, 0x1002, 0x2000
DLPACK_CPU, DLPACK_CUDA, DLPACK_MANAGED = 1, 2, 13
MODES = ("constant", "edge", "reflect", "symmetric", "wrap")
_PLACES = {"auto": AUTO, "cpu": HOST, "pinned": PINNED, "cuda": FIRST_GPU}


def choice(what: str, value: object, names: Sequence[str]) -> int:
    if value not in names:
        raise ValueError(f"{what} must be one of {', '.join(names)}, not {value!r}")
    return names.index(value)


@functools.lru_cache(maxsize=64)
def dtype_code(dtype: Any) -> int:
    """Takes whatever numpy.dtype does, PyTorch's types, and "bfloat16"."""
    name = str(dtype).removeprefix("torch.")
    if not name or name not in DTYPES:
        name = np.dtype(dtype).name
    if name not in DTYPES:
        raise TypeError(f"Ferry has no type {name}; it has {', '.join(DTYPES[1:])}")
    return DTYPES.index(name)


@functools.cache
def numpy_dtype(code: int) -> np.dtype[Any]:
    if code != BFLOAT16:
        return np.dtype(DTYPES[code])
    try:
        import ml_dtypes
    except ImportError:
        raise TypeError("NumPy has no bfloat16; install ml_dtypes, or convert to float32") from None
    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype


def place_code(place: str) -> int:
    name = str(place)
    if name in _PLACES:
        return _PLACES[name]
    if re.fullmatch("cuda:[0-9]{1,3}", name):
        return FIRST_GPU + int(name[5:])
    raise ValueError(f"place must be auto, cpu, pinned or cuda:N, not {place!r}")


def place_name(code: int) -> str:
    names = {AUTO: "auto", HOST: "cpu", PINNED: "pinned", STORED: "stored"}
    return names.get(code) or f"cuda:{code - FIRST_GPU}"
