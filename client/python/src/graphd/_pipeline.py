"""Runs that are sent without waiting for each other."""

from __future__ import annotations

import contextlib
import math
import queue
import threading
import weakref
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from grpc import StatusCode

from graphd._connection import Connection
from graphd._errors import Error
from graphd._recipe import Feeds
from graphd._step import Step
from graphd.v1 import master_pb2 as pb

if TYPE_CHECKING:
    from graphd._session import Session

# A run holds its handles until it is answered, so this also bounds the memory in between.
_MOST_UNANSWERED = 64
_CODES = {code.value[0]: code for code in StatusCode}


class _Failure:
    """Shared by a failed run and those that failed for lack of its handles."""

    def __init__(self, error: Error) -> None:
        self.error = error
        self.reported = False

    def report(self) -> Error:
        self.reported = True
        return self.error.reworded(str(self.error))


class Outcome:
    """How a submitted run ends. Its handles refer to this, which does not refer to them."""

    def __init__(self, stream: _Stream) -> None:
        self.stream = stream
        self.done = threading.Event()
        self.response = pb.RunResponse()
        self.failure: _Failure | None = None

    def wait(self) -> None:
        with self.stream.cancelled_by_interrupt():
            self.done.wait()
        if self.failure:
            raise self.failure.report()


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


class _Stream:
    """One Stream call, with a thread that reads its replies."""

    def __init__(self, connection: Connection, failures: deque[_Failure]) -> None:
        self.ended: Error | None = None
        self._failures = failures
        self._unsent: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._unanswered: deque[tuple[Step, Outcome]] = deque()
        self._changed = threading.Condition()
        self._call = connection.stream("Stream", self._gather())
        threading.Thread(target=self._read, name="graphd-pipeline", daemon=True).start()

    def send(self, request: pb.StreamRequest, step: Step, outcome: Outcome) -> None:
        with self.cancelled_by_interrupt(), self._changed:
            self._changed.wait_for(lambda: len(self._unanswered) < _MOST_UNANSWERED)
            self._unanswered.append((step, outcome))
            if self.ended:
                self._complete(self.ended)
            else:
                self._unsent.put(request.SerializeToString())

    def drain(self) -> None:
        with self.cancelled_by_interrupt(), self._changed:
            self._changed.wait_for(lambda: not self._unanswered)

    def finish(self) -> None:
        """Ends the call after the runs that have been sent. Safe for the collector to call."""
        self._unsent.put(None)

    def cancel(self) -> None:
        self._end(_cancelled())
        self._call.cancel()

    @contextlib.contextmanager
    def cancelled_by_interrupt(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.cancel()
            raise

    def _gather(self) -> Iterator[bytes]:
        # Joined, serialised requests are one request with all their calls.
        while message := self._unsent.get():
            messages: list[bytes | None] = [message]
            while messages[-1] and not self._unsent.empty():
                messages.append(self._unsent.get())
            yield b"".join(filter(None, messages))
            if not messages[-1]:
                return

    def _read(self) -> None:
        ending = _cancelled()
        try:
            for message in self._call:
                with self._changed:
                    for reply in (
                        () if self.ended else pb.StreamResponse.FromString(message).replies
                    ):
                        self._complete(_error_of(reply) or reply.run)
        except Error as error:
            ending = error
        self._end(ending)

    def _end(self, error: Error) -> None:
        with self._changed:
            self.ended = self.ended or error
            while self._unanswered:
                self._complete(error)
        self.finish()

    def _complete(self, reply: pb.RunResponse | Error) -> None:
        step, outcome = self._unanswered.popleft()
        if isinstance(reply, Error):
            causes = (handle._maker.failure for handle in step.fed if handle._maker)
            outcome.failure = next(filter(None, causes), None)
            if not outcome.failure:
                outcome.failure = _Failure(reply)
                self._failures.append(outcome.failure)
            step.give_up()
        else:
            outcome.response = reply
            step.take_handles(reply.results)
        step.fed = []
        outcome.done.set()
        self._changed.notify_all()


def _cancelled() -> Error:
    return Error(StatusCode.CANCELLED, "CANCELLED", "the pipeline was cancelled")


def _error_of(reply: pb.StreamResponse.Reply) -> Error | None:
    if not reply.HasField("failure"):
        return None
    failure = reply.failure
    return Error(_CODES[failure.code], failure.reason, failure.message, failure.node)


class Pipeline:
    """Made by `Session.pipeline`. Its runs are executed in the order in which they are submitted.

    A run that feeds the handle of a failed one fails with that one's error. Leaving the block waits
    for all runs. Ctrl-C, or leaving it by an exception, cancels those that are not done.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._failures: deque[_Failure] = deque()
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
            if self._stream.ended:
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

    def _open(self) -> _Stream:
        stream = _Stream(self._session._link.connection, self._failures)
        weakref.finalize(self, stream.finish)
        return stream
