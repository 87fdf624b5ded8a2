"""Streams a model's files to the daemon."""

import os
import queue
import re
import stat
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path, PureWindowsPath

from graphd._attachment import Ticket
from graphd._errors import Error, invalid
from graphd._link import Link
from graphd._node import new_name
from graphd._progress import Progress
from graphd._transfer import CHUNK_BYTES, framer
from graphd.v1 import master_pb2 as pb


@dataclass
class Import:
    model: pb.Model
    # The files that it came from, as they were then.
    stamps: dict[Path, tuple[int, ...]]
    epoch: int

    def is_current(self, link: Link) -> bool:
        if self.epoch != link.epoch and not link.has(function=self.model.function):
            return False
        try:
            return all(_stamp(path.stat()) == stamp for path, stamp in self.stamps.items())
        except OSError:
            return False


@dataclass(frozen=True)
class Options:
    device: str
    outputs: tuple[str, ...]
    signature: str


def main_file(model: Path) -> Path:
    """The path itself, or for a folder the SavedModel's file in it."""
    if not os.path.isdir(model):
        return model
    for name in ("saved_model.pb", "saved_model.pbtxt"):
        if os.path.exists(model / name):
            return model / name
    raise invalid("BAD_FILE", f"cannot read {model}: it is a folder without a saved_model.pb")


def import_model(link: Link, path: Path, options: Options) -> Import:
    stem = re.sub(r"[^\w-]", "", path.stem, flags=re.ASCII)
    start = pb.ImportModelRequest.Start(session_id=link.id, name=new_name(stem), **asdict(options))
    stamps: dict[Path, tuple[int, ...]] = {}
    try:
        with Ticket(link, start, link.epoch):
            model = link.connection.retrying(lambda _: _attempt(link, start, path, stamps))
    except Error as error:
        raise error.reworded(f"{path}: {error}") from None
    return Import(model, stamps, start.epoch)


def _attempt(
    link: Link, start: pb.ImportModelRequest.Start, path: Path, stamps: dict[Path, tuple[int, ...]]
) -> pb.Model:
    wanted: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    wanted.put("")

    def requests() -> Iterator[bytes]:
        yield pb.ImportModelRequest(start=start).SerializeToString()
        for name in iter(wanted.get, None):
            yield from _pieces(name, _beside(path, name) if name else path, stamps, progress)

    try:
        with (
            Progress(f"Importing {path.name}") as progress,
            link.connection.stream("ImportModel", requests()) as replies,
        ):
            while True:
                reply = pb.ImportModelResponse.FromString(next(replies))
                if reply.HasField("model"):
                    return reply.model
                wanted.put(reply.wanted_file)
    finally:
        wanted.put(None)


def _beside(model: Path, name: str) -> Path:
    """Judges the name alone: a file may be a link that leads elsewhere, as in a model cache."""
    parsed = PureWindowsPath(name)  # It knows both kinds of separator.
    if parsed.anchor or ".." in parsed.parts or "\0" in name:
        raise invalid("BAD_FILE", f"the model names a file outside its folder: {name}")
    return model.parent / name


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _pieces(
    name: str, path: Path, stamps: dict[Path, tuple[int, ...]], progress: Progress
) -> Iterator[bytes]:
    @framer
    def frame(data: bytes) -> bytes:
        piece = pb.ImportModelRequest.FilePiece(path=name, size=status.st_size, data=data)
        return pb.ImportModelRequest(piece=piece).SerializeToString()

    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise invalid("BAD_FILE", f"cannot read {path}: it is not a file")
        stamps[path] = _stamp(status)
        progress.total_bytes += status.st_size
        with path.open("rb") as file:
            for _ in range(0, status.st_size or 1, CHUNK_BYTES):
                data = file.read(CHUNK_BYTES)
                yield frame(data)
                progress.advance(len(data))
            if file.tell() != status.st_size:
                raise invalid("BAD_FILE", f"{path} changed while it was read")
    except OSError as error:
        raise invalid("BAD_FILE", f"cannot read {path}: {error.strerror}") from None
