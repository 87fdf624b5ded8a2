"""Calls that stream."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import grpc

if TYPE_CHECKING:
    from graphd._connection import Connection


class Replies:
    """Those of one call. Leaving its block cancels what is left of the call."""

    def __init__(
        self,
        connection: Connection,
        start: Callable[[bytes | Iterator[bytes]], Any],
        requests: bytes | Iterator[bytes],
        is_stream: bool,
    ) -> None:
        self._connection = connection
        # gRPC takes the requests on a thread of its own, where it would log what they raise.
        self._failures: list[Exception] = []
        if isinstance(requests, bytes):
            connection.bytes_sent += len(requests)
        else:
            requests = self._guard(requests, connection, self._failures)
        self._is_stream = is_stream
        self._call = start(requests)

    def __enter__(self) -> Replies:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cancel()

    def __iter__(self) -> Replies:
        return self

    def __next__(self) -> bytes:
        try:
            message: bytes = next(self._call) if self._is_stream else self._call.result()
        except grpc.RpcError as error:
            failures = self._failures
            raise (failures[0] if failures else self._connection.translate(error)) from None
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
