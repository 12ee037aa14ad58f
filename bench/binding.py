"""Just enough of libferry, through ctypes, to compare it with Python's array libraries."""

import ctypes
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

BUILD = Path(os.environ.get("FERRY_BUILD", Path(__file__).parent.parent / "build"))
DTYPES = (
    "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 "
    "float16 bfloat16 float32 float64 complex64 complex128"
)
ROW_MAJOR, COL_MAJOR, HOST = 0x100, 0x200, 0x1000
Axes = ctypes.c_int64 * 8


class Shape(ctypes.Structure):
    _fields_ = (("rank", ctypes.c_int32), ("dim", Axes))


class View(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("shape", Shape),
        ("stride", Axes),
        ("dtype", ctypes.c_int32),
        ("place", ctypes.c_int32),
        ("status", ctypes.c_int32),
        ("flags", ctypes.c_uint32),
        ("private", ctypes.c_uint64 * 4),
    )


class FftOptions(ctypes.Structure):
    _fields_ = (
        ("kind", ctypes.c_int32),
        ("naxes", ctypes.c_int32),
        ("axes", ctypes.c_int32 * 8),
        ("real_length", ctypes.c_int64),
        ("norm", ctypes.c_int32),
        ("place", ctypes.c_int32),
        ("reserved", ctypes.c_int64 * 4),
    )


class TextureOptions(ctypes.Structure):
    _fields_ = (
        ("filter", ctypes.c_int32),
        ("mode", ctypes.c_int32),
        ("value", ctypes.c_double),
        ("place", ctypes.c_int32),
        ("reserved", ctypes.c_int64 * 4),
    )


class Texture(ctypes.Structure):
    _fields_ = (("private", ctypes.c_uint64 * 23),)


library = ctypes.CDLL(str(BUILD / "lib" / "libferry.so"))
library.ferry_error.restype = ctypes.c_char_p
for function in (library.ferry_wrap_strided, library.ferry_select, library.ferry_reshape):
    function.restype = View


def require(status: int) -> None:
    if status:
        raise RuntimeError(library.ferry_error().decode())


def shape_of(lengths: Sequence[int]) -> Shape:
    return Shape(len(lengths), Axes(*lengths))


def view_of(array: Any) -> View:
    """A view of a NumPy or CuPy array."""
    address = array.ctypes.data if hasattr(array, "ctypes") else array.data.ptr
    dtype = DTYPES.split().index(array.dtype.name) + 1
    view: View = library.ferry_wrap_strided(
        ctypes.c_void_p(address), dtype, shape_of(array.shape), Axes(*array.strides), 0
    )
    require(view.status)
    return view


def texture_of(array: Any, options: TextureOptions) -> Texture:
    texture = Texture()
    require(
        library.ferry_texture_create(ctypes.byref(texture), view_of(array), ctypes.byref(options))
    )
    return texture
