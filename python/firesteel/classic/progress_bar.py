"""The bar that a long query draws on a terminal. The client's own goes to standard output, and wraps at 80 columns."""

import contextlib
import os
from collections.abc import Iterable

from pyspark.sql.connect.shell.progress import ProgressHandler, StageInfo

# Not `sys.stderr`, which a script may replace in order to capture what it prints.
_STANDARD_ERROR = 2
_ERASE_LINE = "\r\x1b[K"
_WIDTH = 30


def _draw(line: str) -> None:
    with contextlib.suppress(OSError):  # it is no terminal
        columns = os.get_terminal_size(_STANDARD_ERROR).columns or 80
        os.write(_STANDARD_ERROR, (_ERASE_LINE + line[: columns - 1]).encode())


class ProgressBar(ProgressHandler):
    def __init__(self) -> None:
        self._is_drawn = False

    def __call__(
        self, stages: Iterable[StageInfo] | None, inflight_tasks: int, operation_id: str | None, done: bool
    ) -> None:
        if done:
            if self._is_drawn:
                _draw("")
            self._is_drawn = False
            return
        for stage in stages or ():
            fraction = stage.num_completed_tasks / stage.num_tasks
            read = f", {stage.num_bytes_read / 2**20:,.0f} MiB read" if stage.num_bytes_read else ""
            _draw(f"[{'#' * int(fraction * _WIDTH):{_WIDTH}}] {fraction:4.0%} of step {stage.stage_id + 1}{read}")
            self._is_drawn = True
