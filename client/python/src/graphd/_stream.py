"""Runs in order, on a Stream call; if that breaks, the unanswered go again on the next."""

from __future__ import annotations

import contextlib
import queue
import threading
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from grpc import StatusCode

from graphd._attachment import Ticket
from graphd._errors import Error, no_answer
from graphd._link import Link
from graphd._replies import Replies
from graphd._step import Step
from graphd.v1 import master_pb2 as pb

# A run holds its handles until it is answered, so this also bounds the memory in between.
_MOST_UNANSWERED = 64
_CODES = {code.value[0]: code for code in StatusCode}


class Failure:
    """Shared by a failed run and those that failed for lack of its handles, or in one crash."""

    def __init__(self, error: Error, link: Link, epoch: int) -> None:
        self.error = error
        self.epoch = epoch
        self.reported = False
        self._link = link

    def report(self) -> Error:
        self.reported = True
        error = self.error.reworded(str(self.error))
        self._link.report(error, self.epoch)
        return error


class Outcome:
    """How a submitted run ends. Its handles refer to this, which does not refer to them."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.done = threading.Event()
        self.response = pb.RunResponse()
        self.failure: Failure | None = None

    def wait(self) -> None:
        with self.stream.cancelled_by_interrupt():
            self.done.wait()
        if self.failure:
            raise self.failure.report()


class _Run(NamedTuple):
    message: bytes
    ticket: Ticket
    step: Step
    outcome: Outcome


class Stream:
    """A thread reads the replies, and lives for as long as there is a call."""

    def __init__(self, link: Link, failures: deque[Failure]) -> None:
        self.cancelled = False
        self._link = link
        self._failures = failures
        self._last_rollback: Failure | None = None
        self._finishing = False
        self._unanswered: deque[_Run] = deque()
        # How many of those have gone on this call, and may. After a break the latter grows from 1:
        # a connection that keeps breaking might never carry the whole backlog.
        self._sent = 0
        self._window = _MOST_UNANSWERED
        self._changed = threading.Condition()
        self._call: Replies | None = None
        self._start_reader()

    def send(self, request: pb.StreamRequest, step: Step, outcome: Outcome) -> None:
        with self.cancelled_by_interrupt(), self._changed:
            self._changed.wait_for(lambda: len(self._unanswered) < _MOST_UNANSWERED)
            if not (self._call or self.cancelled):
                self._start_reader()
            ticket = Ticket(self._link, request.calls[0].run, step.recipe.epoch)
            self._unanswered.append(_Run(request.SerializeToString(), ticket, step, outcome))
            if self.cancelled:
                self._complete(_cancelled())
            else:
                self._send_more()

    def drain(self) -> None:
        with self.cancelled_by_interrupt(), self._changed:
            self._changed.wait_for(lambda: not self._unanswered)

    def finish(self) -> None:
        """Ends the call after the runs that have been sent. Safe for the collector to call."""
        self._finishing = True
        if not self._unanswered:
            self._unsent.put(None)

    def cancel(self) -> None:
        with self._changed:
            self.cancelled = True
            self._end(_cancelled())

    @contextlib.contextmanager
    def cancelled_by_interrupt(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.cancel()
            raise

    def _start_reader(self) -> None:
        call = self._start_call()
        threading.Thread(
            target=self._read, args=[call], name="graphd-pipeline", daemon=True
        ).start()

    def _start_call(self) -> Replies:
        self._unsent: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._sent = 0
        self._send_more()
        self._call = self._link.connection.stream("Stream", _gather(self._unsent))
        return self._call

    def _send_more(self) -> None:
        while self._sent < min(len(self._unanswered), self._window):
            self._unsent.put(self._unanswered[self._sent].message)
            self._sent += 1
        if self._finishing and not self._unanswered:
            self._unsent.put(None)

    def _read(self, call: Replies) -> None:
        patience = None
        while True:
            failure = no_answer("UNREACHABLE", "the daemon ended the stream")
            try:
                with call:
                    for message in call:
                        self._take(pb.StreamResponse.FromString(message))
                        patience = None
            except Error as error:
                failure = error
            with self._changed:
                self._unsent.put(None)
                if not self._unanswered:
                    return self._end(failure)
            try:
                patience = patience or self._link.connection.patience()
                patience.await_daemon(failure)
                with self._changed:
                    if self.cancelled:
                        return
                    self._window = 1
                    call = self._start_call()
            except Error as error:
                with self._changed:
                    return self._end(error)

    def _take(self, response: pb.StreamResponse) -> None:
        with self._changed:
            for reply in () if self.cancelled else response.replies:
                if not reply.HasField("failure"):
                    self._complete(reply.run)
                elif (failure := reply.failure).reason == "STOPPING":
                    raise no_answer(failure.reason, failure.message)
                else:
                    code = _CODES[failure.code]
                    self._complete(Error(code, failure.reason, failure.message, failure.node))
                self._sent -= 1
                self._window += 1
            self._send_more()

    def _end(self, error: Error) -> None:
        self._unsent.put(None)
        if self._call:
            self._call.cancel()
        self._call = None
        for run in reversed(self._unanswered):
            self._link.cancel_request(run.ticket.id)
        while self._unanswered:
            self._complete(error)

    def _complete(self, reply: pb.RunResponse | Error) -> None:
        _, ticket, step, outcome = self._unanswered.popleft()
        ticket.give_back()
        if isinstance(reply, Error):
            outcome.failure = self._failure_for(reply, step, ticket.epoch)
            step.give_up()
        else:
            outcome.response = reply
            step.take_handles(reply.results)
        step.fed = []
        outcome.done.set()
        self._changed.notify_all()

    def _failure_for(self, error: Error, step: Step, epoch: int) -> Failure:
        causes = [handle._maker.failure for handle in step.fed if handle._maker]
        if rolled_back := error.reason == "ROLLED_BACK":
            last = self._last_rollback
            causes = [last] if last and last.epoch == epoch else []
        if not (failure := next(filter(None, causes), None)):
            failure = Failure(error, self._link, epoch)
            self._failures.append(failure)
        if rolled_back:
            self._last_rollback = failure
        return failure


def _gather(unsent: queue.SimpleQueue[bytes | None]) -> Iterator[bytes]:
    # Joined, serialised requests are one request with all their calls.
    while message := unsent.get():
        messages: list[bytes | None] = [message]
        while messages[-1] and not unsent.empty():
            messages.append(unsent.get())
        yield b"".join(filter(None, messages))
        if not messages[-1]:
            return


def _cancelled() -> Error:
    return Error(StatusCode.CANCELLED, "CANCELLED", "the pipeline was cancelled")
