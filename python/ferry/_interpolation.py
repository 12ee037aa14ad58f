"""The resampling of ferry.ndimage."""

import dataclasses
import math
import warnings
from typing import Any

import numpy as np

from . import _core, _names
from ._array import Array
from ._core import View
from ._images import (
    CONSTANT,
    REFLECT,
    SYMMETRIC,
    Output,
    for_each,
    is_complex,
    mode_code,
    on_host,
    real_value,
    source,
)
from ._indexing import distinct_axes, lengths_of, select

Matrix = np.ndarray[Any, np.dtype[np.float64]]

_NEAREST, _LINEAR_EXACT, _CUBIC = 1, 2, 3
_FILTERS = {0: _NEAREST, 1: _LINEAR_EXACT, 3: _CUBIC}
_MOST_TEXTURE_AXES = 3


def _with_rank(view: View, rank: int) -> View:
    lacking = rank - len(view.shape)
    return select(view, (..., *[None] * lacking)) if lacking else view


@dataclasses.dataclass(frozen=True)
class _Sampler:
    filter: int
    is_bounded: bool
    is_prefiltered: bool
    mode: int
    value: float

    @classmethod
    def of(cls, src: View, order: int, mode: str, cval: Any, prefilter: bool) -> "_Sampler":
        if order not in range(6):
            raise RuntimeError(f"order must be 0 to 5, not {order}")
        if not src.shape:
            raise RuntimeError("the input must have an axis")
        code = mode_code(mode)
        if order not in _FILTERS:
            raise NotImplementedError(f"Ferry has the orders 0, 1 and 3, but not {order}")
        if mode == "wrap":
            raise NotImplementedError(
                "Ferry lacks the mode 'wrap'; 'grid-wrap' is the periodic one"
            )
        value = real_value(cval, src, code == CONSTANT)
        return cls(_FILTERS[order], mode == "constant", order > 1 and not prefilter, code, value)

    def resample(self, out: Output, src: View, matrix: Matrix, offset: Any) -> Any:
        """The matrix has a row for each of src's axes, and a column for each of the output's."""
        rows, columns = matrix.shape
        rank = max(rows, columns)
        square = np.zeros((rank, rank + 1))
        square[:rows, :columns], square[:rows, rank] = matrix, offset
        dst, src = _with_rank(out.view, rank), _with_rank(src, rank)
        options = self.filter, self.is_bounded, self.is_prefiltered, self.mode, self.value
        _core.affine(dst, src, square.ravel().tolist(), *options)
        return out.finish()


def _split(matrix: Any, offset: Any, rank: int) -> tuple[Matrix, Any]:
    """A diagonal, plain or homogeneous matrix, as a plain one and its offset."""
    values = on_host(matrix).astype(float)
    if values.ndim == 1:
        values = np.diag(values)
    elif values.ndim == 2 and values.shape[0] in (rank, rank + 1) and values.shape[1] == rank + 1:
        if len(values) > rank and values[rank].tolist() != [0] * rank + [1]:
            raise ValueError(f"a homogeneous matrix must end with the row {[0] * rank + [1]}")
        return values[:rank, :rank], values[:rank, rank]
    if values.ndim != 2 or len(values) != rank:
        raise RuntimeError(
            f"the matrix has the shape {values.shape}, but the input has {rank} axes"
        )
    return values, for_each("offset", on_host(offset).tolist(), rank)


def affine_transform(
    input: Any,
    matrix: Any,
    offset: Any = 0.0,
    output_shape: Any = None,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Any:
    """Element i of the result is the input at matrix @ i + offset, as in scipy.ndimage."""
    src = source(input)
    sampler = _Sampler.of(src, order, mode, cval, prefilter)
    if output_shape is None:
        is_array = hasattr(output, "shape") and not isinstance(output, type | np.dtype)
        output_shape = output.shape if is_array else src.shape
    shape = lengths_of(output_shape)
    linear, shifts = _split(matrix, offset, len(src.shape))
    if linear.shape[1] != len(shape):
        raise RuntimeError(f"the matrix has {linear.shape[1]} columns, but the result is {shape}")
    return sampler.resample(Output(output, input, src, shape), src, linear, shifts)


def shift(
    input: Any,
    shift: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Any:
    """Moves the input by a number of elements, which may be fractional, as in scipy.ndimage."""
    src = source(input)
    sampler, rank = _Sampler.of(src, order, mode, cval, prefilter), len(src.shape)
    offset = [-float(value) for value in for_each("shift", on_host(shift).tolist(), rank)]
    return sampler.resample(Output(output, input, src, src.shape), src, np.eye(rank), offset)


def zoom(
    input: Any,
    zoom: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Any:
    """Resizes the input by a factor on each axis, as in scipy.ndimage.

    The first and last elements stay in place, or with `grid_mode` their outer edges do.
    """
    src = source(input)
    sampler = _Sampler.of(src, order, mode, cval, prefilter)
    factors = for_each("zoom", on_host(zoom).tolist(), len(src.shape))
    if not all(0 <= factor < math.inf for factor in factors):
        raise ValueError(f"zoom must be finite, and 0 or more, not {zoom}")
    shape = lengths_of([round(n * factor) for n, factor in zip(src.shape, factors, strict=True)])
    if grid_mode and mode == "constant":
        warnings.warn("It is recommended to use mode = grid-constant with grid_mode", stacklevel=2)
    ends = 0 if grid_mode else 1
    steps = np.ones(len(shape))
    for axis, (n, m) in enumerate(zip(src.shape, shape, strict=True)):
        if m > ends:
            steps[axis] = (n - ends) / (m - ends)
        # A step that was rounded up would put the last element beyond the bound.
        if not grid_mode and steps[axis] * (m - 1) > n - 1:
            steps[axis] = math.nextafter(steps[axis], 0)
    offset = (steps - 1) / 2 if grid_mode else 0
    return sampler.resample(Output(output, input, src, shape), src, np.diag(steps), offset)


def _cosine_and_sine(degrees: float) -> tuple[float, float]:
    """Exact at the multiples of 90."""
    if not math.isfinite(degrees):
        raise ValueError(f"the angle must be finite, not {degrees}")
    rest = math.remainder(degrees, 90)
    cosine, sine = math.cos(math.radians(rest)), math.sin(math.radians(rest))
    for _ in range(round((degrees - rest) / 90) % 4):
        cosine, sine = -sine, cosine
    return cosine, sine


def rotate(
    input: Any,
    angle: float,
    axes: Any = (1, 0),
    reshape: bool = True,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Any:
    """Turns the input about its centre by degrees in the plane of two axes, as in scipy.ndimage."""
    src = source(input)
    rank = len(src.shape)
    if rank < 2 or len(axes) != 2 or any(axis != int(axis) for axis in axes):
        raise ValueError(f"axes must be two of the input's {rank}, not {axes}")
    plane = sorted(distinct_axes([int(axis) for axis in axes], rank))
    sampler = _Sampler.of(src, order, mode, cval, prefilter)
    if sampler.is_prefiltered and rank > 2:
        raise NotImplementedError("a cubic rotation of more than two axes needs prefilter=True")
    cosine, sine = _cosine_and_sine(float(angle))
    turn = np.array([[cosine, sine], [-sine, cosine]])
    before = np.array(src.shape)[plane]
    after = (np.abs(turn) @ before + 0.5).astype(int) if reshape else before
    shape, matrix, offset = np.array(src.shape), np.eye(rank), np.zeros(rank)
    shape[plane], matrix[np.ix_(plane, plane)] = after, turn
    offset[plane] = (before - 1) / 2 - turn @ ((after - 1) / 2)
    return sampler.resample(Output(output, input, src, tuple(shape.tolist())), src, matrix, offset)


def _mirrored_inside(points: View, lengths: tuple[int, ...], mode: int) -> View:
    """SciPy mirrors an index before it rounds it, and so breaks a tie in another direction."""
    half = 0.5 if mode == SYMMETRIC else 0.0
    spans = np.maximum(np.array(lengths) - 1 + 2 * half, 0.25)
    spans = spans.reshape(-1, *[1] * (len(points.shape) - 1))
    phase, opposite = f"(x + {half}) % (2 * n)", f"-(x + {half}) % (2 * n)"
    is_just_past = f"(x > 0) & ({phase} < n + {1 - 2 * half})"
    formula = f"where({is_just_past}, {phase}, minimum({phase}, {opposite})) - {half}"
    return _core.compute(
        formula, ("x", "n"), (Array(points), spans), 0, None, None, False, None, None
    )


def _is_beyond(points: View, lengths: tuple[int, ...]) -> View:
    names = tuple(f"x{axis}" for axis in range(len(lengths)))
    inside = " & ".join(
        f"({x} >= 0) & ({x} <= {n - 1})" for x, n in zip(names, lengths, strict=True)
    )
    operands = tuple(Array(select(points, axis)) for axis in range(len(lengths)))
    return _core.compute(f"~({inside})", names, operands, 0, None, None, False, None, None)


def map_coordinates(
    input: Any,
    coordinates: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Any:
    """The input at `coordinates`, whose shape is (axes, ...), as in scipy.ndimage.

    The input has up to 3 axes. If it does not fit on the GPU, the CPU does the work.
    """
    src, points = source(input), source(coordinates)
    if is_complex(points.dtype):
        raise TypeError("the coordinates must be real")
    sampler = _Sampler.of(src, order, mode, cval, prefilter)
    if len(points.shape) < 2 or points.shape[0] != len(src.shape):
        raise RuntimeError(f"coordinates has the shape {points.shape}, not ({len(src.shape)}, ...)")
    if len(src.shape) > _MOST_TEXTURE_AXES or sampler.is_prefiltered:
        raise NotImplementedError("map_coordinates takes up to 3 axes, and needs prefilter=True")
    out = Output(output, input, src, points.shape[1:])
    beyond = Array(_is_beyond(points, src.shape)) if sampler.is_bounded else None
    if sampler.filter == _NEAREST and sampler.mode in (REFLECT, SYMMETRIC):
        points = _mirrored_inside(points, src.shape, sampler.mode)
    mirrors = sampler.is_bounded and 0 not in src.shape
    options = sampler.filter, REFLECT if mirrors else sampler.mode, sampler.value
    try:
        texture = _core.Texture(src, *options, _names.AUTO)
    except MemoryError:
        texture = _core.Texture(src, *options, _names.HOST)
    texture.sample(out.view, points, None)
    if beyond is not None:
        _core.copy(Array(out.view), sampler.value, casting="unsafe", where=beyond)
    return out.finish()
