"""Waiting for a daemon that has been lost."""

import contextlib
import math
import os
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import NamedTuple

from graphd._errors import Error, invalid, is_worth_repeating, no_answer

_LONGEST_PAUSE = 0.25
_LONGEST_QUEUEING = 1.0
_YEAR = 365 * 24 * 3600.0

_wait_until = ContextVar("wait_until", default=math.inf)


class Limits(NamedTuple):
    timeout: float | None = None
    # If less than the connection's.
    retry_for: float = math.inf


UNLIMITED = Limits()
# For tidying up: a daemon that has stopped answering should not keep a program from ending.
CHORE = Limits(timeout=10, retry_for=2)


def retry_time(seconds: float | None) -> float:
    given = (os.environ.get("GRAPHD_RETRY_FOR") or 60) if seconds is None else seconds
    try:
        if float(given) >= 0:
            return min(float(given), _YEAR)
    except ValueError:
        pass
    name = "$GRAPHD_RETRY_FOR" if seconds is None else "retry_for"
    raise invalid("BAD_REQUEST", f"{name} must be a number of seconds, got '{given}'")


def time_left(deadline: float | None) -> float | None:
    return None if deadline is None else max(deadline - time.monotonic(), 0)


@contextlib.contextmanager
def waiting_at_most(timeout: float | None) -> Iterator[None]:
    """Puts a run's timeout on the calls that prepare it, which have none of their own."""
    token = _wait_until.set(math.inf if timeout is None else time.monotonic() + timeout)
    try:
        yield
    finally:
        _wait_until.reset(token)


class Patience:
    """The time that one call may spend on that, in all."""

    def __init__(self, probe: Callable[[float, bool], Error | None], seconds: float) -> None:
        """`probe(timeout, queued)` makes a small call, and returns None if the daemon answers."""
        self._probe = probe
        self._allowed = self._left = seconds
        self._pause = 0.001

    def await_daemon(self, failure: Error, deadline: float | None = None) -> None:
        """Returns when the call should be repeated. Else raises `failure`, or what came of it."""
        give_up = time.monotonic() + self._left
        end = min(give_up, _wait_until.get(), math.inf if deadline is None else deadline)
        while self._allowed and is_worth_repeating(failure):
            time.sleep(min(self._pause, time_left(end) or 0))
            self._pause = min(self._pause * 2, _LONGEST_PAUSE)
            if not (left := time_left(end)):
                if end < give_up:
                    raise no_answer(
                        "DEADLINE_EXCEEDED", f"the deadline passed: {failure}"
                    ) from None
                raise failure.reworded(f"gave up after {self._allowed:g} s: {failure}") from None
            # gRPC connects while a call is queued, but tells what is wrong only to one that is not.
            trouble = self._probe(min(left, _LONGEST_QUEUEING), True)
            if trouble and trouble.reason == "DEADLINE_EXCEEDED":
                trouble = self._probe(time_left(end) or 0, False)
            if not trouble:
                self._left = time_left(give_up) or 0
                return
            if trouble.reason != "DEADLINE_EXCEEDED":
                failure = trouble
        raise failure from None
