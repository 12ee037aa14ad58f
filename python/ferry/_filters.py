"""The filters of ferry.ndimage."""

import math
import numbers
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core, _names
from ._core import View
from ._images import (
    CONSTANT,
    Output,
    axes_of,
    floating_type,
    is_complex,
    mode_code,
    new_like,
    on_host,
    real_value,
    source,
    spread,
    whole,
)

_METHODS = ("auto", "direct", "separable", "fft")
_SEPARABLE = _METHODS.index("separable")

# Filters dst from src along some of the axes, in one mode and with one constant.
_Separable = Callable[[View, View, list[int], int, float], None]


def _along_axes(
    apply: _Separable,
    image: Any,
    src: View,
    output: Any,
    axes: list[int],
    modes: list[int],
    cval: Any,
) -> Any:
    """One call, unless the axes differ in their modes."""
    value = real_value(cval, src, CONSTANT in modes)
    out = Output(output, image, src, src.shape)
    groups = [axes] if len({modes[axis] for axis in axes}) <= 1 else [[axis] for axis in axes]
    for group in groups[:-1]:
        dtype = floating_type(src.dtype, out.view.dtype)
        between = _core.destination(new_like(image, src, src.shape, dtype), None)
        apply(between, src, group, modes[group[0]], value)
        src = between
    apply(out.view, src, groups[-1], modes[axes[-1]] if axes else CONSTANT, value)
    return out.finish()


def _modes(mode: Any, axes: tuple[int, ...], rank: int) -> list[int]:
    return [mode_code(name) for name in spread("mode", mode, axes, rank, "nearest")]


def _gaussian_size(sigma: float, truncate: float, radius: Any) -> int:
    if not 0 <= sigma < math.inf:
        raise ValueError(f"sigma must be finite, and 0 or more, not {sigma}")
    if radius is None:
        if not 0 <= truncate < math.inf:
            raise ValueError(f"truncate must be finite, and 0 or more, not {truncate}")
        radius = int(min(truncate * sigma + 0.5, 2**60))
    if not isinstance(radius, numbers.Integral) or radius < 0:
        raise ValueError(f"radius must be an integer from 0 up, not {radius!r}")
    return 2 * int(radius) + 1


def gaussian_filter(
    input: Any,
    sigma: Any,
    order: Any = 0,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    truncate: float = 4.0,
    *,
    radius: Any = None,
    axes: Any = None,
) -> Any:
    """Smooths with a Gaussian, or with its derivative of `order`, as in scipy.ndimage."""
    src = source(input)
    rank = len(src.shape)
    listed = axes_of(axes, rank)
    sigmas = [float(value) for value in spread("sigma", sigma, listed, rank, 0)]
    orders = whole(spread("order", order, listed, rank, 0))
    radii = spread("radius", radius, listed, rank, None)
    sizes = whole([_gaussian_size(sigmas[a], truncate, radii[a]) for a in range(rank)])
    if min(orders, default=0) < 0:
        raise ValueError(f"order must be 0 or more, not {order}")

    def apply(dst: View, src: View, group: list[int], mode: int, value: float) -> None:
        own = [sigmas[axis] if axis in group else 0 for axis in range(rank)]
        _core.gaussian(dst, src, own, orders, sizes, mode, value)

    filtered = [axis for axis in listed if sigmas[axis]]
    return _along_axes(apply, input, src, output, filtered, _modes(mode, listed, rank), cval)


def gaussian_filter1d(
    input: Any,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Any:
    """gaussian_filter along one axis."""
    return gaussian_filter(
        input, sigma, order, output, mode, cval, truncate, radius=radius, axes=axis
    )


def _check_origins(origins: list[int], lengths: tuple[int, ...]) -> None:
    for origin, n in zip(origins, lengths, strict=True):
        if not -(n // 2) <= origin <= (n - 1) // 2:
            limits = f"{-(n // 2)} to {(n - 1) // 2}"
            raise ValueError(f"origin is {origin}; for a length of {n}, the limit is {limits}")


def _mirrored(origins: list[int], lengths: tuple[int, ...]) -> list[int]:
    """A correlation's origins as those of the convolution with the mirrored kernel."""
    return [-origin - (n % 2 == 0) for origin, n in zip(origins, lengths, strict=True)]


def uniform_filter(
    input: Any,
    size: Any = 3,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The mean of a box around each element, as in scipy.ndimage."""
    src = source(input)
    rank = len(src.shape)
    listed = axes_of(axes, rank)
    sizes = tuple(whole([max(int(n), 1) for n in spread("size", size, listed, rank, 1)]))
    given = whole(spread("origin", origin, listed, rank, 0))
    origins = [value if n > 1 else 0 for value, n in zip(given, sizes, strict=True)]
    _check_origins(origins, sizes)

    def apply(dst: View, src: View, group: list[int], mode: int, value: float) -> None:
        shape = tuple(sizes[axis] if axis in group else 1 for axis in range(rank))
        kernel = source(np.array([1 / math.prod(shape)])).derive(0, shape, [0] * rank)
        own = _mirrored([origins[axis] if axis in group else 0 for axis in range(rank)], shape)
        _core.convolve(dst, src, kernel, own, _SEPARABLE, mode, value)

    filtered = [axis for axis in listed if sizes[axis] > 1]
    return _along_axes(apply, input, src, output, filtered, _modes(mode, listed, rank), cval)


def uniform_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> Any:
    """uniform_filter along one axis."""
    if size < 1:
        raise RuntimeError(f"size must be 1 or more, not {size}")
    _check_origins([origin], (size,))
    return uniform_filter(input, size, output, mode, cval, origin, axes=axis)


def _on_axes(what: str, array: Any, axes: tuple[int, ...], rank: int) -> np.ndarray[Any, Any]:
    """As in SciPy, the array's axes stand for those that are listed, in ascending order."""
    values = on_host(array)
    if values.ndim != len(axes) or values.size == 0:
        raise RuntimeError(
            f"{what} has the shape {values.shape}; it needs {len(axes)} axes, none of them empty"
        )
    return np.expand_dims(values, tuple(axis for axis in range(rank) if axis not in axes))


def _origins(origin: Any, axes: tuple[int, ...], lengths: tuple[int, ...]) -> list[int]:
    """Where all axes are listed, SciPy takes no notice of their order."""
    rank = len(lengths)
    origins = whole(
        spread("origin", origin, axes if len(axes) < rank else tuple(range(rank)), rank, 0)
    )
    _check_origins(origins, lengths)
    return origins


def _convolve(
    image: Any,
    weights: Any,
    output: Any,
    mode: str,
    cval: Any,
    origin: Any,
    axes: Any,
    method: str,
    correlates: bool,
) -> Any:
    src = source(image)
    code, method_code = mode_code(mode), _names.choice("method", method, _METHODS)
    value = real_value(cval, src, code == CONSTANT)
    listed = axes_of(axes, len(src.shape))
    values = _on_axes("weights", weights, listed, len(src.shape))
    origins = _origins(origin, listed, values.shape)
    if correlates:
        values, origins = np.flip(values), _mirrored(origins, values.shape)
    kernel = source(values.conj() if correlates and np.iscomplexobj(values) else values)
    out = Output(output, image, src, src.shape, is_complex(kernel.dtype))
    _core.convolve(out.view, src, kernel, origins, method_code, code, value)
    return out.finish()


def convolve(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
    method: str = "auto",
) -> Any:
    """As in scipy.ndimage. The method is the quickest of direct, separable and fft, or as named."""
    return _convolve(input, weights, output, mode, cval, origin, axes, method, False)


def correlate(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
    method: str = "auto",
) -> Any:
    """convolve with the weights mirrored and conjugated."""
    return _convolve(input, weights, output, mode, cval, origin, axes, method, True)


def convolve1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> Any:
    """convolve along one axis."""
    return _convolve(input, weights, output, mode, cval, origin, axis, "auto", False)


def correlate1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> Any:
    """correlate along one axis."""
    return _convolve(input, weights, output, mode, cval, origin, axis, "auto", True)


def median_filter(
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Any:
    """The median of a box or a footprint around each element, as in scipy.ndimage.

    A NaN ranks above every number.
    """
    src = source(input)
    rank = len(src.shape)
    listed = axes_of(axes, rank)
    if is_complex(src.dtype):
        raise TypeError("complex values have no median")
    if footprint is not None:
        if size is not None:
            warnings.warn("ignoring size because footprint is set", stacklevel=2)
        used = np.array(_on_axes("footprint", footprint, listed, rank), bool, order="C")
        if not used.any():
            raise RuntimeError("the footprint omits every element")
        lengths, mask = used.shape, source(used)
    elif size is not None:
        lengths, mask = tuple(whole(spread("size", size, tuple(sorted(listed)), rank, 1))), None
        if min(lengths, default=1) < 1:
            raise RuntimeError(f"size must be 1 or more, not {size}")
    else:
        raise RuntimeError("median_filter needs a size or a footprint")
    origins, code = _origins(origin, listed, lengths), mode_code(mode)
    value = real_value(cval, src, code == CONSTANT)
    out = Output(output, input, src, src.shape)
    _core.median(out.view, src, lengths, mask, origins, code, value)
    return out.finish()
