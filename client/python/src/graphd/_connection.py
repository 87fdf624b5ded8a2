"""The channel to a daemon, and its calls."""

import os
from collections.abc import Iterator
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message
from grpc import StatusCode

from graphd._errors import Error
from graphd._private_daemon import PrivateDaemon
from graphd.v1 import master_pb2 as pb

Reply = TypeVar("Reply", bound=Message)

_DESCRIPTORS = pb.DESCRIPTOR.services_by_name["Master"].methods_by_name

_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    # Otherwise gRPC keeps a copy of each message in case it must be sent again.
    ("grpc.enable_retries", 0),
    # $http_proxy is for the web, and a session's id should not go there.
    ("grpc.enable_http_proxy", 0),
    # A new session should not inherit the back-off of one whose daemon has gone.
    ("grpc.use_local_subchannel_pool", 1),
]

# For the failures that come from gRPC itself.
_LOCAL_FAILURES = {
    StatusCode.CANCELLED: ("CANCELLED", "the call was cancelled"),
    StatusCode.DEADLINE_EXCEEDED: ("DEADLINE_EXCEEDED", "the deadline passed"),
    StatusCode.RESOURCE_EXHAUSTED: ("LIMIT_EXCEEDED", "{details}"),
}
_UNREACHABLE = ("UNREACHABLE", "cannot reach graphd at {target}: {details}")


class Connection:
    def __init__(self, target: str | None) -> None:
        target = target or os.environ.get("GRAPHD_TARGET")
        self.daemon = None if target else PrivateDaemon()
        self.target = self.daemon.address if self.daemon else str(target)
        self.bytes_sent = 0
        self.bytes_received = 0
        # Once set, the reason why there can be no more calls.
        self.ended: Error | None = None
        self._channel = grpc.insecure_channel(self.target, _OPTIONS)
        self._methods: dict[str, Any] = {}

    def call(
        self, method: str, request: Message, reply: type[Reply], timeout: float | None = None
    ) -> Reply:
        return reply.FromString(self.exchange(method, request.SerializeToString(), timeout))

    def exchange(self, method: str, request: bytes, timeout: float | None) -> bytes:
        self.bytes_sent += len(request)
        try:
            reply: bytes = self._method(method)(request, timeout)
        except (grpc.RpcError, ValueError) as error:
            raise self._translate(error) from None
        self.bytes_received += len(reply)
        return reply

    def stream(
        self, method: str, requests: bytes | Iterator[bytes], timeout: float | None = None
    ) -> "Replies":
        """Starts a call of which one side or both are streams of serialised messages."""
        try:
            return Replies(self, method, requests, timeout)
        except ValueError as error:
            raise self._translate(error) from None

    def close(self, reason: Error) -> None:
        self.ended = reason
        self._channel.close()
        if self.daemon:
            self.daemon.stop()

    def _method(self, name: str) -> Any:
        if self.ended:
            raise self.ended.reworded(str(self.ended))
        if name not in self._methods:
            sides = _DESCRIPTORS[name].client_streaming, _DESCRIPTORS[name].server_streaming
            kind = "_".join("stream" if streams else "unary" for streams in sides)
            self._methods[name] = getattr(self._channel, kind)(f"/graphd.v1.Master/{name}")
        return self._methods[name]

    def _translate(self, error: Any) -> Exception:
        if isinstance(error, ValueError):  # gRPC's word for a closed channel.
            return self.ended.reworded(str(self.ended)) if self.ended else error
        trailers = dict(error.trailing_metadata() or ())
        if reason := trailers.get("graphd-reason"):
            node = trailers.get("graphd-node-bin", b"").decode(errors="replace")
            return Error(error.code(), reason, error.details(), node)
        reason, message = _LOCAL_FAILURES.get(error.code(), _UNREACHABLE)
        message = message.format(target=self.target, details=error.details())
        return Error(error.code(), reason, message)


class Replies:
    """Those of a streaming call. Leaving its block cancels what is left of the call."""

    def __init__(
        self,
        connection: Connection,
        method: str,
        requests: bytes | Iterator[bytes],
        timeout: float | None,
    ) -> None:
        self._connection = connection
        # gRPC takes the requests on a thread of its own, where it would log what they raise.
        self._failures: list[Exception] = []
        if isinstance(requests, bytes):
            connection.bytes_sent += len(requests)
        else:
            requests = self._guard(requests, connection, self._failures)
        start = connection._method(method)
        self._is_stream = _DESCRIPTORS[method].server_streaming
        self._call = (start if self._is_stream else start.future)(requests, timeout)

    def __enter__(self) -> "Replies":
        return self

    def __exit__(self, *exception: object) -> None:
        self.cancel()

    def __iter__(self) -> "Replies":
        return self

    def __next__(self) -> bytes:
        try:
            message: bytes = next(self._call) if self._is_stream else self._call.result()
        except grpc.RpcError as error:
            failures = self._failures
            raise (failures[0] if failures else self._connection._translate(error)) from None
        self._connection.bytes_received += len(message)
        return message

    def cancel(self) -> None:
        self._call.cancel()

    @staticmethod
    def _guard(
        requests: Iterator[bytes], connection: Connection, failures: list[Exception]
    ) -> Iterator[bytes]:
        try:
            for request in requests:
                connection.bytes_sent += len(request)
                yield request
        except Exception as failure:
            failures.append(failure)
