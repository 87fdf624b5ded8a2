"""The failures that come from gRPC itself, which it tells apart only in words."""

from grpc import StatusCode

from graphd._errors import Error, no_answer

# A connection that breaks shows as any of these.
_BROKEN = (StatusCode.UNAVAILABLE, StatusCode.CANCELLED, StatusCode.UNKNOWN, StatusCode.INTERNAL)


def had_connected(details: str) -> bool:
    broke = _says(details, "socket closed", "connection reset", "stream removed")
    return broke and not _says(details, "failed to connect")


def diagnose(code: StatusCode, details: str, target: str, secure: bool, known: bool) -> Error:
    """`known`: the daemon has been reached before."""
    if code == StatusCode.DEADLINE_EXCEEDED:
        return no_answer("DEADLINE_EXCEEDED", "the deadline passed")
    if code == StatusCode.RESOURCE_EXHAUSTED:
        return no_answer("LIMIT_EXCEEDED", details, code)
    if code == StatusCode.UNAUTHENTICATED:
        message = f"graphd at {target} refuses the credentials: {details}"
        return no_answer("BAD_CREDENTIALS", message, code)
    if _says(details, "ssl handshake failed", "tls handshake failed", "peer name", "verification"):
        message = (
            f"cannot trust graphd at {target}: it has no certificate for that host from the "
            f"authority in ca.pem, or runs without --credentials: {details}"
        )
        return no_answer("BAD_CREDENTIALS", message, StatusCode.UNAUTHENTICATED)
    message = f"cannot reach graphd at {target}: {details}"
    if not known and _says(details, "closed", "reset", "end of"):
        message += (
            "; it may refuse this certificate, or run without --credentials"
            if secure
            else "; if it has TLS, give credentials or set $GRAPHD_CREDENTIALS"
        )
    return no_answer("UNREACHABLE", message, StatusCode.UNAVAILABLE if code in _BROKEN else code)


def _says(details: str, *phrases: str) -> bool:
    return any(phrase in details.lower() for phrase in phrases)
