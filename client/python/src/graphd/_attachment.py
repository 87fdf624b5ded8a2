"""A client's place in a session, which outlasts dropped connections and the daemon's restarts."""

from __future__ import annotations

import contextlib
import itertools
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from grpc import StatusCode

from graphd._connection import Connection
from graphd._errors import Error, is_answer
from graphd._patience import CHORE
from graphd.v1 import master_pb2 as pb

# Long enough to reconnect, and no longer: a killed client's endless loop also runs on for this.
_LINGER_MS = 5000
_MAYBE_LOST = (
    "it may have been lost in a restart of the daemon, with all that came after the last checkpoint"
)


class Attachment(ABC):
    """After a crash, requests go on giving the old epoch, and so failing, until that failure is on
    its way to the user. Only then does the client attach again.
    """

    def __init__(self, connection: Connection, request: pb.CreateSessionRequest) -> None:
        self.connection = connection
        # As of the first epoch.
        self.info = connection.call("CreateSession", request, pb.CreateSessionResponse)
        self.id = self.info.session_id
        self.epoch = self.info.epoch
        self.prefix = self.info.prefix
        self._lock = threading.Lock()
        self._ticket_numbers = itertools.count(1)
        self._tickets_out: dict[int, None] = {}  # The oldest first.

    @abstractmethod
    def cancel_request(self, request_id: str) -> None: ...

    @contextlib.contextmanager
    def in_epoch(self) -> Iterator[int]:
        """For calls that give this epoch and have no ticket."""
        epoch = self.epoch
        try:
            yield epoch
        except Error as error:
            self.report(error, epoch)
            raise

    def report(self, error: Error, epoch: int) -> None:
        """Before the user gets the failure of a request that gave `epoch`."""
        if error.reason == "ROLLED_BACK" and epoch == self.epoch:
            self._attach_again()
        elif error.reason in ("UNKNOWN_NODE", "UNINITIALIZED") and epoch != self.info.epoch:
            error.args = (f"{error}; {_MAYBE_LOST}",)

    def describe(self, **fields: Any) -> pb.DescribeSessionResponse:
        """Like the calls that give an epoch, it fails after a crash."""
        call = self.connection.call
        request = pb.DescribeSessionRequest(session_id=self.id, **fields)
        with self.in_epoch() as epoch:
            try:
                reply = call("DescribeSession", request, pb.DescribeSessionResponse)
            except Error as error:
                if error.reason == "UNKNOWN_NODE":
                    renewal = pb.KeepAliveRequest(session_id=self.id)
                    _require_epoch(call("KeepAlive", renewal, pb.KeepAliveResponse).epoch, epoch)
                raise
            _require_epoch(reply.epoch, epoch)
            return reply

    def has(self, **node_or_function: Any) -> bool:
        try:
            return bool(self.describe(**node_or_function))
        except Error as error:
            if error.reason == "UNKNOWN_NODE":
                return False
            raise

    def _attach_again(self) -> None:
        request = pb.CreateSessionRequest(session_id=self.id)
        # If this fails, the next call fails in the same way, and tries again.
        with contextlib.suppress(Error):
            fresh = self.connection.call("CreateSession", request, pb.CreateSessionResponse, *CHORE)
            with self._lock:
                if fresh.epoch > self.epoch:
                    self.prefix, self.epoch = fresh.prefix, fresh.epoch


def _require_epoch(actual: int, expected: int) -> None:
    if actual != expected:
        message = "the daemon crashed, and the session is back at its last checkpoint"
        raise Error(StatusCode.FAILED_PRECONDITION, "ROLLED_BACK", message) from None


def run_request_head(session_id: str, epoch: int) -> pb.RunRequest:
    return pb.RunRequest(session_id=session_id, epoch=epoch, retry=pb.Retry(linger_ms=_LINGER_MS))


class Ticket:
    """Lets a request be repeated and yet take effect once. Leaving its block reports a failure, or
    stops the work if there was no answer.
    """

    __slots__ = ("_attachment", "_number", "_answered_below", "id", "epoch")

    def __init__(self, attachment: Attachment, request: Any, epoch: int) -> None:
        """Stamps the `request`, unless that is None."""
        self._attachment = attachment
        self.epoch = epoch
        with attachment._lock:
            self._number = number = next(attachment._ticket_numbers)
            attachment._tickets_out[number] = None
            self._answered_below = next(iter(attachment._tickets_out))
        self.id = f"{attachment.prefix}-{number}"
        if request is not None:
            request.request_id, request.epoch = self.id, epoch
            request.retry.linger_ms, request.retry.answered_below = _LINGER_MS, self._answered_below

    def as_run_request(self) -> bytes:
        """The id and `answered_below`, to join to `run_request_head`. It is written out here since
        making a message would add a twentieth to a small call.
        """
        name, rest, below = self.id.encode(), self._answered_below, b""
        while rest > 0x7F:
            below += b"%c" % (rest & 0x7F | 0x80)
            rest >>= 7
        return b"\x12%c%b\x62%c\x10%b%c" % (len(name), name, len(below) + 2, below, rest)

    def __enter__(self) -> Ticket:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.give_back()
        if error is not None:
            self.failed(error)

    def failed(self, error: BaseException) -> None:
        if is_answer(error):
            self._attachment.report(error, self.epoch)
        else:
            self._attachment.cancel_request(self.id)

    def give_back(self) -> None:
        """From now on the daemon need not keep the answer."""
        with self._attachment._lock:
            self._attachment._tickets_out.pop(self._number, None)
