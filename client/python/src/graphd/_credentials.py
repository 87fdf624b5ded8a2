"""What a client shows to a daemon that has TLS."""

import os
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path

import grpc

from graphd._errors import Error


@dataclass(frozen=True)
class Credentials:
    tls: grpc.ChannelCredentials
    # For each call. gRPC's own token credentials would start a thread every time.
    metadata: tuple[tuple[str, str], ...] = field(default=(), repr=False)


def load_credentials(folder: str | os.PathLike[str] | None) -> Credentials | None:
    """From whichever of ca.pem, token, cert.pem and key.pem a tenant's folder has.

    The default is $GRAPHD_CREDENTIALS. $GRAPHD_TOKEN serves where no file names a tenant.
    """
    folder = folder or os.environ.get("GRAPHD_CREDENTIALS", "").strip()
    roots = key = certificate = token = None
    source: object = Path(folder, "token")
    if folder:
        roots = _read_pem(Path(folder, "ca.pem"), "CERTIFICATE")
        key = _read_pem(Path(folder, "key.pem"), "PRIVATE KEY")
        certificate = _read_pem(Path(folder, "cert.pem"), "CERTIFICATE")
        token = _read_if_present(Path(folder, "token"))
        if bool(key) != bool(certificate):
            raise _bad(f"{folder} has only one of cert.pem and key.pem")
        if not (roots or certificate or token):
            raise _bad(f"{folder} is not a tenant's folder: it has no ca.pem, token or cert.pem")
    if not (token or certificate):
        token, source = os.fsencode(os.environ.get("GRAPHD_TOKEN", "").strip()), "$GRAPHD_TOKEN"
    if not (token or folder):
        return None
    tls = grpc.ssl_channel_credentials(roots or _system_roots(), key, certificate)
    if not token:
        return Credentials(tls)
    if not re.fullmatch(rb"[!-~]+", token):
        raise _bad(f"{source} must hold a token alone, which is one word of ASCII")
    return Credentials(tls, (("authorization", f"Bearer {token.decode()}"),))


def _system_roots() -> bytes | None:
    """grpcio would take those that it was packaged with."""
    path = ssl.get_default_verify_paths().cafile
    if not path or os.environ.get("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"):
        return None
    return Path(path).read_bytes()


def _read_if_present(path: Path) -> bytes | None:
    """All of these are ASCII, but an editor may have added a byte-order mark or made it UTF-16."""
    try:
        text = path.read_bytes().translate(None, b"\0\r").lstrip(b"\xef\xbb\xbf\xfe\xff").strip()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise _bad(f"cannot read {path}: {error.strerror}") from None
    if not text:
        raise _bad(f"{path} is empty")
    return text


def _read_pem(path: Path, content: str) -> bytes | None:
    text = _read_if_present(path)
    if text and text.count(f"{content}-----".encode()) < 2:
        raise _bad(f"{path} holds no {content.lower()} in PEM form")
    return text and text + b"\n"


def _bad(message: str) -> Error:
    return Error(grpc.StatusCode.UNAUTHENTICATED, "BAD_CREDENTIALS", message)
