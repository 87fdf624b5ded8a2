"""A line on the terminal for transfers that take long."""

import sys
import time

_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_UPDATES = 0.1


class Progress:
    """Shows nothing unless standard error is a terminal or a notebook, and wipes its line."""

    def __init__(self, title: str, total_bytes: int = 0) -> None:
        self.total_bytes = total_bytes
        self._title = title
        self._bytes = 0
        self._next_update = time.monotonic() + _QUIET_SECONDS
        self._width = 0

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *exception: object) -> None:
        self._next_update = float("inf")
        if self._width:
            self._show("")

    def advance(self, count: int) -> None:
        self._bytes += count
        if time.monotonic() >= self._next_update and _has_viewer():
            self._next_update = time.monotonic() + _SECONDS_BETWEEN_UPDATES
            self._show(f"{self._title}: {self._bytes >> 20:,} of {self.total_bytes >> 20:,} MiB")

    def _show(self, line: str) -> None:
        print(f"\r{line:<{self._width}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self._width = len(line)


def _has_viewer() -> bool:
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
