"""Tensors of any size, in chunks."""

import functools
import struct
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from graphd import _tensors
from graphd._connection import Result
from graphd._link import Link
from graphd._progress import Progress
from graphd._tensors import STRING, Array
from graphd.v1 import master_pb2 as pb

CHUNK_BYTES = 1 << 20
_LENGTH = struct.Struct("<I")


def framer(serialise: Callable[[bytes], bytes]) -> Callable[[bytes | memoryview], bytes]:
    """For messages that end in a chunk: does what `serialise` does, with a single copy."""

    @functools.cache
    def prefix(size: int) -> bytes:
        message = serialise(bytes(size))
        return message[: len(message) - size]

    return lambda chunk: b"".join((prefix(len(chunk)), chunk))


def upload(
    link: Link, header: pb.UploadRequest.Header, array: Array, timeout: float | None
) -> pb.Handle:
    """One attempt. Fills in the header's session, type and shape."""
    code = _tensors.type_code(array.dtype)
    header.MergeFrom(pb.UploadRequest.Header(session_id=link.id, dtype=code, shape=array.shape))
    array = flatten_strings(array)
    if code == STRING:
        header.string_bytes = array.nbytes

    def requests() -> Iterator[bytes]:
        yield pb.UploadRequest(header=header).SerializeToString()
        frame = framer(lambda data: pb.UploadRequest(data=data).SerializeToString())
        for chunk in chunks_of(array):
            yield frame(chunk.data)
            progress.advance(chunk.nbytes)

    with (
        Progress("Uploading", array.nbytes) as progress,
        link.connection.stream("Upload", requests(), timeout) as replies,
    ):
        return pb.UploadResponse.FromString(next(replies)).handle


def download(link: Link, name: str, timeout: float | None = None) -> Any:
    handle, data = _read_download(link, name, timeout, _assemble)
    code, shape = handle.dtype, handle.shape[:]
    if code == STRING:
        return _tensors.as_result(_tensors.string_array(_split_strings(data), shape))
    return _tensors.as_result(data.view(_tensors.numpy_type(code)).reshape(shape))


def describe(link: Link, name: str) -> pb.Handle:
    return _read_download(link, name, None, lambda first, rest: first.handle)


def chunks_of(array: Array) -> Iterator[Array]:
    """The bytes in row-major order. Whatever the layout, only a chunk is copied at a time."""
    if array.flags.c_contiguous:
        array = array.reshape(-1)
    if array.nbytes <= CHUNK_BYTES:
        yield np.ascontiguousarray(_tensors.little_endian(array)).reshape(-1).view(np.uint8)
    elif rows := CHUNK_BYTES // (array.nbytes // len(array)):
        for start in range(0, len(array), rows):
            yield from chunks_of(array[start : start + rows])
    else:
        for row in array:
            yield from chunks_of(row)


def flatten_strings(array: Array) -> Array:
    """Strings as the bytes that chunks carry. Other types stay as they are."""
    if _tensors.type_code(array.dtype) != STRING:
        return array
    joined = b"".join(_LENGTH.pack(len(s)) + s for s in _tensors.strings_of(array))
    return np.frombuffer(joined, np.uint8)


def _read_download(
    link: Link,
    name: str,
    timeout: float | None,
    read: Callable[[pb.DownloadResponse, Iterable[bytes]], Result],
) -> Result:
    def attempt(timeout: float | None) -> Result:
        request = pb.DownloadRequest(session_id=link.id, handle=name, epoch=epoch)
        with link.connection.stream("Download", request.SerializeToString(), timeout) as replies:
            return read(pb.DownloadResponse.FromString(next(replies)), replies)

    with link.in_epoch() as epoch:
        return link.connection.retrying(attempt, timeout)


def _assemble(first: pb.DownloadResponse, rest: Iterable[bytes]) -> tuple[pb.Handle, Array]:
    data = np.empty(first.total_bytes, np.uint8)
    end = len(first.data)
    data.data[:end] = first.data
    with Progress("Downloading", data.nbytes) as progress:
        for chunk in _data_of(rest):
            data.data[end : end + len(chunk)] = chunk
            end += len(chunk)
            progress.advance(len(chunk))
    return first.handle, data


def _data_of(replies: Iterable[bytes]) -> Iterator[bytes | memoryview]:
    """A reply that is framed like the one before is not parsed, which would copy it twice."""
    prefix, size = b"", -1
    for reply in replies:
        if len(reply) == size and reply.startswith(prefix):
            yield memoryview(reply)[len(prefix) :]
            continue
        data = pb.DownloadResponse.FromString(reply).data
        if reply.endswith(data):
            prefix, size = reply[: len(reply) - len(data)], len(reply)
        yield data


def _split_strings(data: Array) -> Iterator[bytes]:
    view, end = data.data, 0
    while end < len(view):
        start = end + _LENGTH.size
        end = start + _LENGTH.unpack_from(view, end)[0]
        yield bytes(view[start:end])
