"""ferry.progress."""

import contextlib
import math
import sys
import time
from collections.abc import Callable, Iterator

from . import _core

_WIDTH, _SECONDS_BETWEEN_DRAWS = 30, 0.1


class _Bar:
    """One line on standard error for each call, drawn over and over."""

    def __init__(self) -> None:
        self._start: float | None = None
        self._last_draw = -math.inf

    def __call__(self, done: float) -> None:
        now = time.monotonic()
        if self._start is None or done == 0:
            self._start = now
        if done < 1 and now - self._last_draw < _SECONDS_BETWEEN_DRAWS:
            return
        self._last_draw = now
        left = round((now - self._start) * (1 - done) / done) if done else 0
        text = f"\r[{'#' * int(done * _WIDTH):{_WIDTH}}] {math.floor(100 * done):3}%"
        print(
            text,
            f"{left // 60:3}:{left % 60:02} left" if 0 < done < 1 else " " * 11,
            end="",
            file=sys.stderr,
            flush=True,
        )
        if done == 1:
            self.end_line()

    def end_line(self) -> None:
        if self._start is not None:
            print(file=sys.stderr)
        self._start, self._last_draw = None, -math.inf


@contextlib.contextmanager
def progress(report: Callable[[float], object] | None = None) -> Iterator[None]:
    """Within it, this thread's calls that work in blocks draw a progress bar.

    Or they call `report` with the share that is done, from 0 to 1. If that raises, the call stops.
    """
    bar = _Bar()
    outer = _core.swap_reporter(bar if report is None else report)
    try:
        yield
    finally:
        _core.swap_reporter(outer)
        bar.end_line()
