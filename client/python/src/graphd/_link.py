"""A client's tie to a session: its names, its releases, its lease and its end."""

import atexit
import contextlib
import itertools
import os
import queue
import threading
from collections import deque

from grpc import StatusCode

from graphd._attachment import Attachment
from graphd._connection import Connection
from graphd._errors import Error, is_answer
from graphd._patience import CHORE, UNLIMITED, Limits
from graphd.v1 import master_pb2 as pb

# How long a release waits for a call to ride on.
_RELEASE_DELAY = 0.2
_DAY = 24 * 3600.0

_open_links: set["Link"] = set()


class Link(Attachment):
    """Holds no reference to the Session or its handles, so that those can be collected.

    The collector may run in any thread and under any lock. So the methods that it calls take no
    lock: they leave a note for the caretaker, a thread that also renews the lease.
    """

    def __init__(self, connection: Connection, request: pb.CreateSessionRequest) -> None:
        try:
            super().__init__(connection, request)
        except BaseException:
            connection.close(_closed())
            raise
        self.owns_session = self.info.created and not request.name
        self._handle_numbers = itertools.count(1)
        self._run_numbers = itertools.count(1)
        self._owned_handles: set[str] = set()
        self.releases: deque[str] = deque()
        self._abandoned_runs: deque[str] = deque()
        self._cancellations: deque[str] = deque()
        self._notes: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._abandoned = False
        self._closing = False
        self._urgent = threading.Event()
        self._close_lock = threading.Lock()
        _open_links.add(self)
        threading.Thread(target=self._take_care, name="graphd-caretaker", daemon=True).start()

    def new_handle_name(self) -> str:
        return f"{self.prefix}-{next(self._handle_numbers)}"

    def new_partial_run_name(self) -> str:
        return f"{self.prefix}-{next(self._run_numbers)}"

    def own(self, handle: str) -> None:
        self._owned_handles.add(handle)

    def disown(self, handle: str) -> None:
        self._owned_handles.discard(handle)

    def release(self, handle: str) -> None:
        """Ignores a handle that is not this client's."""
        if handle in self._owned_handles:
            self._owned_handles.discard(handle)
            self.queue_releases([handle])

    def queue_releases(self, handles: list[str]) -> None:
        self.releases.extend(handles)
        if self._notes.empty():
            self._notes.put(None)

    def take_releases(self) -> list[str]:
        """For a call to carry. If that fails, they must be queued again."""
        return _take_all(self.releases)

    def release_now(self, handle: str) -> None:
        """For a large tensor. If this fails, the release is queued."""
        self.releases.append(handle)
        with contextlib.suppress(Error):
            self.flush(CHORE._replace(retry_for=0))

    def cancel_request(self, request_id: str) -> None:
        """Goes at once. Give a pipeline's last request first, or it may start as others stop."""
        self._cancellations.append(request_id)
        self._urgent.set()
        self._notes.put(None)

    def flush(self, limits: Limits = UNLIMITED) -> None:
        """Sends what is queued. Like any call this renews the lease, even if nothing is."""
        if ids := _take_all(self._cancellations):
            cancel = pb.CancelRequestsRequest(session_id=self.id, request_ids=ids)
            try:
                self.connection.call("CancelRequests", cancel, pb.CancelRequestsResponse, *limits)
            except BaseException as error:
                if not is_answer(error):
                    self._cancellations.extend(ids)
                    self._notes.put(None)
                raise
        handles = self.take_releases()
        request = pb.ReleaseHandlesRequest(session_id=self.id, handles=handles)
        try:
            self.connection.call("ReleaseHandles", request, pb.ReleaseHandlesResponse, *limits)
        except BaseException as error:
            if not (isinstance(error, Error) and error.code == StatusCode.NOT_FOUND):
                self.queue_releases(handles)
            raise

    def abort_partial_run(self, name: str) -> None:
        abort = pb.PartialRunRequest.Abort()
        request = pb.PartialRunRequest(session_id=self.id, partial_run_id=name, abort=abort)
        self.connection.call("PartialRun", request, pb.PartialRunResponse, *CHORE)

    def abandon_partial_run(self, name: str) -> None:
        self._abandoned_runs.append(name)
        self._notes.put(None)

    def abandon(self) -> None:
        self._abandoned = True
        self._notes.put(None)

    def close(self, for_all: bool = False) -> None:
        if self.connection.ended:
            return
        with self._close_lock:
            self._closing = True
            self._urgent.set()
            self._notes.put(None)
            try:
                self._leave(for_all)
            except Error:
                if for_all:
                    raise
                # Otherwise the session has ended already, or its lease will end it.
            finally:
                self.connection.close(_closed())
                _open_links.discard(self)

    def _leave(self, for_all: bool) -> None:
        if self.owns_session or for_all:
            request = pb.CloseSessionRequest(session_id=self.id)
            limits = UNLIMITED if for_all else CHORE
            self.connection.call("CloseSession", request, pb.CloseSessionResponse, *limits)
        else:
            self.releases.extend(self._owned_handles.copy())
            self.flush(CHORE)

    def _take_care(self) -> None:
        renewal_interval = self.info.lease_ms / 4000 or _DAY
        while True:
            with contextlib.suppress(queue.Empty):
                self._notes.get(timeout=renewal_interval)
                self._urgent.wait(min(_RELEASE_DELAY, renewal_interval))
            self._urgent.clear()
            while not self._notes.empty():
                self._notes.get()
            if self._closing:
                return
            if self._abandoned:
                return self.close()
            # The session's next call will tell its user. An unreachable daemon may come back.
            with contextlib.suppress(Error):
                self.flush(Limits(timeout=30))
                while self._abandoned_runs:
                    self.abort_partial_run(self._abandoned_runs.popleft())


def _take_all(names: deque[str]) -> list[str]:
    taken = []
    with contextlib.suppress(IndexError):  # Another thread may take the last.
        while names:
            taken.append(names.popleft())
    return taken


def _closed() -> Error:
    return Error(StatusCode.NOT_FOUND, "SESSION_CLOSED", "the session has been closed")


def _close_all() -> None:
    for link in _open_links.copy():
        link.close()


def _leave_all_to_parent() -> None:
    message = "a Session does not work across a fork; use Session.attach(s.target, s.id) here"
    for link in _open_links:
        link.connection.ended = Error(StatusCode.FAILED_PRECONDITION, "FORKED", message)
        if link.connection.daemon:
            link.connection.daemon.let_go()


atexit.register(_close_all)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_all_to_parent)
