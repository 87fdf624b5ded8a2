"""The exception that failures raise."""

from typing import Any, TypeGuard

from grpc import StatusCode


class Error(Exception):
    """A failure, of the daemon or on the way to it.

    `code` is the gRPC status code, `reason` one of the stable names that master.proto lists or
    UNREACHABLE, and `node` the name of the node at fault, if there is one.
    """

    __module__ = "graphd"
    # The request may or may not have taken effect.
    _unanswered = False

    def __init__(self, code: StatusCode, reason: str, message: str, node: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.reason = reason
        self.node = node

    def __reduce__(self) -> tuple[Any, ...]:
        return Error, (self.code, self.reason, str(self), self.node)

    def reworded(self, message: str) -> "Error":
        error = Error(self.code, self.reason, message, self.node)
        error._unanswered = self._unanswered
        return error


def invalid(reason: str, message: str) -> Error:
    return Error(StatusCode.INVALID_ARGUMENT, reason, message)


def unreachable(message: str) -> Error:
    return Error(StatusCode.UNAVAILABLE, "UNREACHABLE", message)


def no_answer(reason: str, message: str, code: StatusCode | None = None) -> Error:
    """The code is by default the one that the reason names, or else UNAVAILABLE."""
    error = Error(
        code or StatusCode.__members__.get(reason, StatusCode.UNAVAILABLE), reason, message
    )
    error._unanswered = True
    return error


def is_answer(error: BaseException) -> TypeGuard[Error]:
    return isinstance(error, Error) and not error._unanswered


def is_worth_repeating(error: Error) -> bool:
    return error._unanswered and error.code == StatusCode.UNAVAILABLE
