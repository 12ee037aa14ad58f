from collections.abc import Callable, Sequence
from typing import Literal

_Casting = Literal["no", "equiv", "safe", "same_kind", "unsafe"]

class View:
    @property
    def address(self) -> int: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> int: ...
    @property
    def place(self) -> int: ...
    @property
    def is_read_only(self) -> bool: ...
    @property
    def is_written(self) -> bool: ...
    @property
    def is_exported(self) -> bool: ...
    def first_bytes(self, most: int, /) -> View: ...
    def derive(self, offset: int, shape: Sequence[int], strides: Sequence[int], /) -> View: ...
    def retype(self, dtype: int, offset: int, /) -> View: ...
    def reshape(self, shape: Sequence[int], /) -> View: ...
    def adopt(self) -> None: ...
    def share(self, stream: int, /) -> None: ...
    def capsule(self, is_versioned: bool, is_copy: bool, /) -> object: ...

class Texture:
    def __init__(self, src: View, filter: int, mode: int, value: float, place: int, /) -> None: ...
    @property
    def dtype(self) -> int: ...
    @property
    def place(self) -> int: ...
    def update(self, src: View, stream: object) -> None: ...
    def sample(self, dst: View, coordinates: View, stream: object) -> None: ...

class Pipeline:
    def __init__(self, depth: int, places: Sequence[int], /) -> None: ...
    def push(self, dst: View, src: View, stage: Callable[[View, View, int], None], /) -> None: ...
    def pop(self) -> View: ...
    def close(self) -> None: ...
    @property
    def pending(self) -> int: ...

def source(object: object, stream: object, like: int = 0) -> View: ...
def existing(object: object, stream: object) -> View | None: ...
def destination(object: object, stream: object) -> View: ...
def allocate(dtype: int, shape: Sequence[int], is_fortran: bool, place: int, /) -> View: ...
def is_called_by_pytorch() -> bool: ...
def resolve_place(place: int, /) -> int: ...
def free_cached() -> None: ...
def version() -> str: ...
def gpu_count() -> int: ...
def copy(
    dst: object,
    src: object,
    *,
    casting: _Casting = "same_kind",
    where: object = True,
    stream: object = None,
) -> None: ...
def compute(
    formula: str,
    names: tuple[str, ...],
    operands: tuple[object, ...],
    dtype: int,
    out: object,
    axes: Sequence[int] | None,
    keeps_axes: bool,
    place: int | None,
    stream: object,
    /,
) -> View: ...
def evaluate(
    formula: str,
    operands: tuple[object, ...],
    dtype: int,
    out: object = None,
    axes: Sequence[int] | None = None,
    keeps_axes: bool = False,
) -> View: ...
def explain(dst: object, src: object) -> str: ...
def wait(stream: object = None) -> None: ...
def pad(
    dst: View, src: View, before: Sequence[int], mode: int, value: float, stream: object
) -> None: ...
def pad_constant(
    dst: View, src: View, before: Sequence[int], values: View, stream: object
) -> None: ...
def fft_shapes(
    src: View, kind: int, axes: Sequence[int], lengths: Sequence[int], /
) -> tuple[View, tuple[int, ...], int]: ...
def explain_fft(
    dst: View, src: View, kind: int, axes: Sequence[int], real_length: int, norm: int, place: int, /
) -> str: ...
def fft(
    dst: View,
    src: View,
    kind: int,
    axes: Sequence[int],
    real_length: int,
    norm: int,
    place: int,
    stream: object,
) -> None: ...
def fast_size(n: int, /) -> int: ...
def convolve(
    dst: View,
    src: View,
    kernel: View,
    origin: Sequence[int],
    method: int,
    mode: int,
    value: float,
    /,
) -> None: ...
def gaussian(
    dst: View,
    src: View,
    sigma: Sequence[float],
    order: Sequence[int],
    size: Sequence[int],
    mode: int,
    value: float,
    /,
) -> None: ...
def median(
    dst: View,
    src: View,
    size: Sequence[int],
    footprint: View | None,
    origin: Sequence[int],
    mode: int,
    value: float,
    /,
) -> None: ...
def affine(
    dst: View,
    src: View,
    matrix: Sequence[float],
    filter: int,
    is_bounded: bool,
    is_prefiltered: bool,
    mode: int,
    value: float,
    /,
) -> None: ...
def deconvolve(
    dst: View,
    src: View,
    psf: View,
    iterations: int,
    mode: int,
    value: float,
    place: int,
    stream: object,
    /,
) -> None: ...
def map_blocks(
    dst: View,
    sources: Sequence[View],
    stage: Callable[[list[View], tuple[int, ...]], View],
    halo: Sequence[int],
    mode: int,
    value: float,
    whole_axes: Sequence[int],
    work_bytes: int,
    places: Sequence[int],
    /,
) -> None: ...
def swap_reporter(reporter: object, /) -> object: ...
def set_memory_limit(size: int, /) -> None: ...
def open_file(
    path: bytes,
    name: str | None,
    dtype: int,
    shape: Sequence[int],
    is_fortran: bool,
    is_swapped: bool,
    offset: int,
    /,
) -> View: ...
def create_file(
    path: bytes,
    dtype: int,
    shape: Sequence[int],
    name: str | None,
    is_fortran: bool,
    chunks: Sequence[int],
    spacing: Sequence[float],
    unit: str,
    format: str | None,
    /,
) -> View: ...
def close_file(created: View, commits: bool, /) -> None: ...
def list_arrays(
    path: bytes, /
) -> list[tuple[str, str, int, tuple[int, ...], bool, tuple[int, ...], list[float], str, str]]: ...
def spacing_of(view: View, /) -> tuple[list[float], str]: ...
