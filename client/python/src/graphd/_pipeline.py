"""Runs that are sent without waiting for each other."""

from __future__ import annotations

import math
import threading
import weakref
from collections import deque
from typing import TYPE_CHECKING, Any

from graphd._recipe import Feeds
from graphd._step import Step
from graphd._stream import Failure, Outcome, Stream
from graphd.v1 import master_pb2 as pb

if TYPE_CHECKING:
    from graphd._session import Session


class Future:
    """A run that has been submitted."""

    def __init__(self, step: Step, outcome: Outcome) -> None:
        self._outcome = outcome
        self._step: Step | None = step
        self._lock = threading.Lock()
        self._result = step.recipe.arrange(step.made)

    @property
    def handles(self) -> Any:
        """At once, the results that are kept. Until `result` returns, the others are None."""
        return self._result

    def done(self) -> bool:
        return self._outcome.done.is_set()

    def result(self) -> Any:
        """Waits, and returns or raises what `Session.run` would."""
        self._outcome.wait()
        with self._lock:
            if self._step:
                self._result = self._step.decode(self._outcome.response.results)
                self._step = None
        return self._result

    def __repr__(self) -> str:
        state = "failed" if self._outcome.failure else "done" if self.done() else "pending"
        return f"<graphd.Future {state}>"


class Pipeline:
    """Made by `Session.pipeline`. Its runs are executed in the order in which they are submitted.

    A run that feeds the handle of a failed one fails with that one's error. Leaving the block waits
    for all runs. Ctrl-C, or leaving it by an exception, cancels those that are not done.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._failures: deque[Failure] = deque()
        self._lock = threading.Lock()
        self._stream = self._open()

    def submit(
        self,
        fetches: Any = None,
        feeds: Feeds | None = None,
        *,
        targets: Any = None,
        timeout: float | None = None,
    ) -> Future:
        """As `Session.run`, but does not wait. `timeout` counts from when the run's turn comes."""
        session = self._session
        request = pb.StreamRequest()
        call = request.calls.add(timeout_ms=0 if timeout is None else math.ceil(timeout * 1e3) or 1)
        step = Step(session, session._recipes.find(session, fetches, feeds, targets), feeds, None)
        with self._lock:
            if self._stream.cancelled:
                self._stream = self._open()
            outcome = Outcome(self._stream)
        for handle in step.fed:
            if handle._maker and handle._maker.stream is not outcome.stream:
                handle._await_maker()
        for handle in filter(None, step.made):
            handle._maker = outcome
        future = Future(step, outcome)
        call.run.MergeFromString(step.serialise())
        outcome.stream.send(request, step, outcome)
        return future

    def run(
        self,
        fetches: Any = None,
        feeds: Feeds | None = None,
        *,
        targets: Any = None,
        timeout: float | None = None,
    ) -> Any:
        """As `Session.run`, but if all fetches are kept it returns their handles at once."""
        future = self.submit(fetches, feeds, targets=targets, timeout=timeout)
        assert future._step
        return future.handles if all(future._step.recipe.kept) else future.result()

    def wait(self) -> None:
        """Waits for all runs, and raises the first failure that nobody has been told of."""
        self._stream.drain()
        while self._failures:
            failure = self._failures.popleft()
            if not failure.reported:
                raise failure.report()

    def __enter__(self) -> Pipeline:
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        try:
            if kind is None:
                self.wait()
        finally:
            self._stream.cancel()

    def __repr__(self) -> str:
        return f"<graphd.Pipeline of {self._session!r}>"

    def _open(self) -> Stream:
        stream = Stream(self._session._link, self._failures)
        weakref.finalize(self, stream.finish)
        return stream
