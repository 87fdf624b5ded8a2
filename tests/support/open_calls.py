"""Calls that stay open, as those of a slow or selfish client do."""

import threading

import numpy as np

from tests.support.protocol import pb

# More than gRPC's flow control lets through unread.
LARGE = 48 << 20


def leave_open(method, *messages):
    """Sends these on a stream, and then nothing until the call ends."""
    ended = threading.Event()

    def requests():
        yield from messages
        ended.wait()

    call = method(requests())
    call.add_done_callback(lambda _: ended.set())
    return call


def idle_stream(session):
    """It has served one call."""
    stream = leave_open(session.stub.Stream, pb.StreamRequest(calls=[{"run": session.request()}]))
    next(stream)
    return stream


def stalled_upload(session):
    header = {"session_id": session.id, "dtype": "UINT8", "shape": [1000]}
    return leave_open(session.stub.Upload.future, pb.UploadRequest(header=header))


def stalled_import(session):
    start = {"session_id": session.id, "name": session.new_name()}
    return leave_open(session.stub.ImportModel, pb.ImportModelRequest(start=start))


def add_large_tensor(session):
    return session.op("Fill", np.int32([LARGE]), np.uint8(1))


def unread_download(session):
    fetch = {"tensor": add_large_tensor(session), "keep": True}
    (result,) = session.stub.Run(pb.RunRequest(session_id=session.id, fetches=[fetch])).results
    request = pb.DownloadRequest(session_id=session.id, handle=result.handle.name, release=True)
    return session.stub.Download(request)


def unread_stream(session, replies=3):
    run = session.request([add_large_tensor(session)], max_reply_bytes=2 * LARGE)
    return leave_open(session.stub.Stream, *[pb.StreamRequest(calls=[{"run": run}])] * replies)
