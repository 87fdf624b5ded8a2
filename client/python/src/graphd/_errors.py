"""The exception that failures raise."""

from typing import Any

from grpc import StatusCode


class Error(Exception):
    """A failure, of the daemon or on the way to it.

    `code` is the gRPC status code, `reason` one of the stable names that master.proto lists or
    UNREACHABLE, and `node` the name of the node at fault, if there is one.
    """

    __module__ = "graphd"

    def __init__(self, code: StatusCode, reason: str, message: str, node: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.reason = reason
        self.node = node

    def __reduce__(self) -> tuple[Any, ...]:
        return Error, (self.code, self.reason, str(self), self.node)

    def reworded(self, message: str) -> "Error":
        return Error(self.code, self.reason, message, self.node)


def invalid(reason: str, message: str) -> Error:
    return Error(StatusCode.INVALID_ARGUMENT, reason, message)


def unreachable(message: str) -> Error:
    return Error(StatusCode.UNAVAILABLE, "UNREACHABLE", message)
