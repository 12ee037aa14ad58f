"""The protocol of scipy.fft.set_backend. NotImplemented leaves a call to SciPy's next back end."""

import inspect
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core, _names
from ._array import Array
from ._transform import FORWARD, INVERSE, REAL_FORWARD, REAL_INVERSE, Transform, hermitian

__ua_domain__ = "numpy.scipy.fft"

_KINDS = {
    "": FORWARD, "i": INVERSE, "r": REAL_FORWARD, "ir": REAL_INVERSE,
    "h": REAL_INVERSE, "ih": REAL_FORWARD,
}  # fmt: skip
_MOST_AXES = 8


def _is_beyond_ferry(x: Any) -> bool:
    return isinstance(x, np.ndarray) and (x.dtype.name not in _names.DTYPES or x.ndim > _MOST_AXES)


def __ua_function__(
    method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """Host memory gives a NumPy array, as SciPy does. A GPU's array gives a ferry.Array."""
    name = re.fullmatch("(i?[rh]?)fft([2n]?)", method.__name__)
    if not name:
        return NotImplemented
    call = inspect.signature(method).bind(*args, **kwargs)
    call.apply_defaults()
    given, kind = call.arguments, _KINDS[name[1]]
    if given["plan"] is not None or _is_beyond_ferry(given["x"]):
        return NotImplemented
    if name[2]:
        transform = Transform(kind, given["s"], given["axes"], given["norm"])
    else:
        transform = Transform.along(kind, given["n"], given["axis"], given["norm"])
    src = _core.source(given["x"], None)
    out = None
    if src.place < _names.FIRST_GPU:
        out = np.empty(transform.result_shape(src), _names.DTYPES[transform.dtype(src.dtype)])
    run = hermitian if "h" in name[1] else Transform.__call__
    result = run(transform, Array(src), out, "auto", None)
    return result if out is None else out
