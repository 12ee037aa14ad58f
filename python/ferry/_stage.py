"""What a user's stage needs around it: its stream made current, and its result put in dst."""

import contextlib
import dataclasses
import sys
from collections.abc import Callable
from typing import Any

from . import _core
from ._array import Array
from ._create import fill

_MARK, _MOST_MARKED_BYTES = 0xA5, 64


@dataclasses.dataclass(frozen=True)
class Stream:
    """The CUDA stream of a pipeline's stage."""

    handle: int

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle


Stage = Callable[[Array, Array, Stream | None], object]


def _make_current(stack: contextlib.ExitStack, stream: Stream) -> None:
    """In those libraries that the program has imported."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and torch.cuda.is_available():
        stack.enter_context(torch.cuda.stream(torch.cuda.ExternalStream(stream.handle)))
    if cupy:
        adopt = getattr(cupy.cuda.Stream, "from_external", None)
        stack.enter_context(adopt(stream) if adopt else cupy.cuda.ExternalStream(stream.handle))


def _fill_untouched(dst: _core.View, result: Any, stream: Stream | None) -> None:
    is_number = isinstance(result, int | float | complex) and not dst.shape
    if not (is_number or isinstance(result, list) or hasattr(result, "shape")):
        fill(dst, 0, stream)
        return
    returned = _core.source(result, stream)
    if returned.shape != dst.shape:
        raise ValueError(
            f"the stage returned an array of shape {returned.shape}, but dst has {dst.shape}; "
            "give the pipeline the result's shape="
        )
    _core.copy(dst, result if is_number else returned, stream=stream)


def run_stage(stage: Stage, dst: Array, src: Array, stream: Stream | None) -> None:
    """Calls the stage. If that leaves dst alone, dst gets what it returns."""
    view = dst._ferry_view
    # Ferry cannot see another library write dst, but it can see whether this mark survives.
    mark = view.first_bytes(_MOST_MARKED_BYTES)
    fill(mark, _MARK, stream)
    with contextlib.ExitStack() as stack:
        if stream:
            _make_current(stack, stream)
        result = stage(dst, src, stream)
        if view.is_written:
            return
        if not view.is_exported:
            _fill_untouched(view, result, stream)
        elif getattr(result, "shape", None) == view.shape:
            returned = _core.source(result, stream)
            if returned.address != view.address and (Array(mark).numpy() == _MARK).all():
                _core.copy(view, returned, stream=stream)
