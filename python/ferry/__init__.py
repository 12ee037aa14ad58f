"""Copies, formulas, filters and resampling for N-d arrays of any size, on NVIDIA GPUs or the CPU.

Every function takes anything with DLPack, the buffer protocol or __cuda_array_interface__, and
arrays that can only be sliced, such as those of h5py and Zarr.
"""

from . import _core, _cuda_libraries, fft, ndimage
from ._array import Array
from ._blocks import map_blocks, set_memory_limit
from ._compute import compute
from ._core import copy, explain, free_cached, gpu_count, wait
from ._create import asarray, empty, zeros
from ._deconvolve import deconvolve
from ._files import ArrayInfo, create, info, save
from ._files import open as open  # not in __all__, or `import *` would hide Python's own
from ._pad import pad
from ._pipeline import pipeline
from ._progress import progress
from ._stage import Stream
from ._texture import Texture

_cuda_libraries.load()
asarray.__module__ = __name__  # pickles name it, so they must not depend on its file

__version__ = _core.version()
__all__ = [
    "Array",
    "ArrayInfo",
    "Stream",
    "Texture",
    "asarray",
    "compute",
    "copy",
    "create",
    "deconvolve",
    "empty",
    "explain",
    "fft",
    "free_cached",
    "gpu_count",
    "info",
    "map_blocks",
    "ndimage",
    "pad",
    "pipeline",
    "progress",
    "save",
    "set_memory_limit",
    "wait",
    "zeros",
]
