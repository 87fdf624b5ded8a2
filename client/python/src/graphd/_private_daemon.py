"""A daemon of this process's own, on a Unix socket."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlparse

from graphd._errors import unreachable

_GREETING = "graphd is listening on "
_LONGEST_SOCKET_FOLDER = 70


def _folders_to_search() -> Iterator[str]:
    yield os.path.dirname(sys.executable)
    yield from os.get_exec_path()
    try:
        origin = metadata.distribution("graphd").read_text("direct_url.json")
    except metadata.PackageNotFoundError:
        return
    if origin and "dir_info" in (source := json.loads(origin)):
        yield str(Path(unquote(urlparse(source["url"]).path)).parent.parent / "build/bin")


def _find_program() -> str:
    for folder in _folders_to_search():
        if program := shutil.which("graphd", path=folder):
            return program
    raise unreachable(
        "cannot start a private daemon: there is no graphd beside Python, on PATH or in the "
        "checkout's build/bin. Build it, or name a running one as the target or in GRAPHD_TARGET"
    )


def _new_socket_path() -> str:
    folder = tempfile.gettempdir()
    if len(os.fsencode(folder)) > _LONGEST_SOCKET_FOLDER:
        folder = "/tmp"
    return f"{folder}/graphd-{secrets.token_hex(8)}.socket"


def is_private(target: str) -> bool:
    """Whether it is the socket of such a daemon, of any process."""
    return bool(re.fullmatch(r"unix:.*/graphd-\w{16}\.socket", target))


class PrivateDaemon:
    """It ends when its input does, and so with this process, however that ends."""

    def __init__(self) -> None:
        flags = [f"--listen=unix:{_new_socket_path()}", "--exit-with-stdin", "--log-level=warning"]
        # In a session of its own, so that Ctrl-C reaches the client alone.
        self._process = subprocess.Popen(
            [_find_program(), *flags],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._process.stdout
        with self._process.stdout as output:
            greeting = os.fsdecode(output.readline())
        if not greeting.startswith(_GREETING):
            self.stop()
            raise unreachable("graphd ended before it listened; see its message above")
        self.address = greeting.removeprefix(_GREETING).rstrip("\n")

    def let_go(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    def stop(self) -> None:
        self.let_go()
        self._process.terminate()
        self._process.wait()
