"""The build under test, and the C view functions, which the Python package does not use."""

import ctypes
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("FERRY_BUILD", ROOT / "build"))
MOCK_SYSTEM = str(BUILD / "lib" / "libmock_system.so")
# Only a hang takes this long, however busy the machine is.
HANG_SECONDS = 1800
DTYPES = (
    "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 "
    "float16 bfloat16 float32 float64 complex64 complex128"
)
ROW_MAJOR, COL_MAJOR = 0x100, 0x200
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


library = ctypes.CDLL(str(BUILD / "lib" / "libferry.so"))
for function in (library.ferry_wrap_strided, library.ferry_select, library.ferry_reshape):
    function.restype = View


def shape_of(lengths: Sequence[int]) -> Shape:
    return Shape(len(lengths), Axes(*lengths))


def view_of(array: Any) -> View:
    dtype = DTYPES.split().index(array.dtype.name) + 1
    view: View = library.ferry_wrap_strided(
        ctypes.c_void_p(array.ctypes.data), dtype, shape_of(array.shape), Axes(*array.strides), 0
    )
    assert view.status == 0
    return view


def assert_refused(result: Any, *words: str) -> None:
    """The command has failed, with one line that holds the words."""
    assert result.returncode in (1, 2) and result.stderr.count("\n") == 1, result.stderr
    assert all(word in result.stderr for word in words), result.stderr
