"""The channel to a daemon, and its calls."""

import math
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from graphd._credentials import load_credentials
from graphd._diagnosis import diagnose, had_connected
from graphd._errors import Error, is_answer, no_answer
from graphd._patience import Patience, retry_time, time_left
from graphd._private_daemon import PrivateDaemon, is_private
from graphd._replies import Replies
from graphd.v1 import master_pb2 as pb

Reply = TypeVar("Reply", bound=Message)
Result = TypeVar("Result")

_DESCRIPTORS = pb.DESCRIPTOR.services_by_name["Master"].methods_by_name

_SILENCE_MS = 10_000
_OPTIONS: list[tuple[str, int | str]] = [
    ("grpc.max_receive_message_length", -1),
    # Otherwise gRPC keeps a copy of each message in case it must be sent again.
    ("grpc.enable_retries", 0),
    # $http_proxy is for the web, and a session's id should not go there.
    ("grpc.enable_http_proxy", 0),
    # A new session should not inherit the back-off of one whose daemon has gone.
    ("grpc.use_local_subchannel_pool", 1),
    # A daemon that is back is found soon, even at a new address.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    # While a call waits, pings tell a long run from a dead connection.
    ("grpc.keepalive_time_ms", _SILENCE_MS),
    ("grpc.keepalive_timeout_ms", _SILENCE_MS),
    ("grpc.http2.ping_timeout_ms", _SILENCE_MS),
    ("grpc.http2.max_pings_without_data", 0),
]
# Every daemon's certificate has this name, for the addresses that have no host.
_SOCKET_OPTIONS = [("grpc.ssl_target_name_override", "graphd")]


class Connection:
    def __init__(
        self,
        target: str | None,
        credentials: str | os.PathLike[str] | None = None,
        retry_for: float | None = None,
    ) -> None:
        self._retry_for = retry_time(retry_for)
        target = target or os.environ.get("GRAPHD_TARGET")
        self.daemon = None if target else PrivateDaemon()
        self.target = self.daemon.address if self.daemon else str(target)
        self.bytes_sent = 0
        self.bytes_received = 0
        # Once set, the reason why there can be no more calls.
        self.ended: Error | None = None
        self._connected_once = False
        self._methods: dict[str, Any] = {}
        if is_private(self.target):
            self._retry_for, self._credentials = 0, None  # It never comes back.
        else:
            self._credentials = load_credentials(credentials)
        if self._credentials:
            options = [*_OPTIONS, *(_SOCKET_OPTIONS if self.target.startswith("unix:") else ())]
            self._channel = grpc.secure_channel(self.target, self._credentials.tls, options)
        else:
            self._channel = grpc.insecure_channel(self.target, _OPTIONS)

    def call(
        self,
        method: str,
        request: Message,
        reply: type[Reply],
        timeout: float | None = None,
        retry_for: float = math.inf,
    ) -> Reply:
        """Repeats the request when the connection drops, so that must be safe."""
        message = request.SerializeToString()
        return reply.FromString(self.exchange(method, message, timeout, retry_for))

    def exchange(
        self, method: str, request: bytes, timeout: float | None, retry_for: float = math.inf
    ) -> bytes:
        deadline = None if timeout is None else time.monotonic() + timeout
        try:
            return self._attempt(method, request, timeout)
        except Error as error:
            return self._repeat(partial(self._attempt, method, request), error, deadline, retry_for)

    def retrying(
        self, attempt: Callable[[float | None], Result], timeout: float | None = None
    ) -> Result:
        """Repeats `attempt(timeout)` when the connection drops."""
        deadline = None if timeout is None else time.monotonic() + timeout
        try:
            return attempt(timeout)
        except Error as error:
            return self._repeat(attempt, error, deadline, math.inf)

    def patience(self, at_most: float = math.inf) -> Patience:
        return Patience(self._probe, min(self._retry_for, at_most) if self._connected_once else 0)

    def stream(
        self, method: str, requests: bytes | Iterator[bytes], timeout: float | None = None
    ) -> Replies:
        """Starts a call of which one side or both are streams of serialised messages, once."""
        streams = _DESCRIPTORS[method].server_streaming
        start = self._method(method) if streams else self._method(method).future
        metadata = self._credentials and self._credentials.metadata
        try:
            return Replies(self, lambda sent: start(sent, timeout, metadata), requests, streams)
        except ValueError as error:
            raise self.translate(error) from None

    def close(self, reason: Error) -> None:
        self.ended = reason
        self._channel.close()
        if self.daemon:
            self.daemon.stop()

    def translate(self, error: Any) -> Exception:
        if self.ended:
            return self.ended.reworded(str(self.ended))
        if isinstance(error, ValueError):
            return error
        trailers = dict(error.trailing_metadata() or ())
        reason, details = trailers.get("graphd-reason"), error.details() or ""
        self._connected_once |= bool(reason) or had_connected(details)
        if not reason:
            secure = bool(self._credentials)
            return diagnose(error.code(), details, self.target, secure, self._connected_once)
        if reason == "STOPPING":
            return no_answer(reason, details)
        node = trailers.get("graphd-node-bin", b"").decode(errors="replace")
        return Error(error.code(), reason, details, node)

    def _repeat(
        self,
        attempt: Callable[[float | None], Result],
        failure: Error,
        deadline: float | None,
        retry_for: float,
    ) -> Result:
        patience = self.patience(retry_for)
        patience.await_daemon(failure, deadline)
        while True:
            try:
                return attempt(time_left(deadline))
            except Error as error:
                patience.await_daemon(error, deadline)

    def _attempt(
        self, method: str, request: bytes, timeout: float | None, queued: bool | None = None
    ) -> bytes:
        self.bytes_sent += len(request)
        metadata = self._credentials and self._credentials.metadata
        try:
            reply: bytes = self._method(method)(request, timeout, metadata, None, queued)
        except (grpc.RpcError, ValueError) as error:  # The latter is for a closed channel.
            raise self.translate(error) from None
        self._connected_once = True
        self.bytes_received += len(reply)
        return reply

    def _probe(self, timeout: float, queued: bool) -> Error | None:
        try:
            self._attempt("ListDevices", b"", timeout, queued)
        except Error as error:
            if not is_answer(error):
                return error
        return None

    def _method(self, name: str) -> Any:
        if self.ended:
            raise self.ended.reworded(str(self.ended))
        if name not in self._methods:
            sides = _DESCRIPTORS[name].client_streaming, _DESCRIPTORS[name].server_streaming
            kind = "_".join("stream" if streams else "unary" for streams in sides)
            self._methods[name] = getattr(self._channel, kind)(f"/graphd.v1.Master/{name}")
        return self._methods[name]
