import queue

import grpc
import numpy as np
import pytest

from tests.support.functions import add_endless_loop
from tests.support.protocol import decode_tensor, pb
from tests.support.raw_client import CHUNK, encode_feeds, fails, keep
from tests.support.waiting import wait_until

i32 = np.int32


def replies_to(session, calls, per_message=1):
    requests = [
        pb.StreamRequest(calls=calls[i : i + per_message])
        for i in range(0, len(calls), per_message)
    ]
    return [reply for message in session.stub.Stream(iter(requests)) for reply in message.replies]


@pytest.mark.parametrize("per_message", [1, 7, 1000])
def test_dependent_runs_need_no_round_trip(session, per_message):
    x = session.placeholder(i32)
    y = session.op("AddV2", x, i32(1))
    value, calls = session.upload(i32(0)), []
    for _ in range(200):
        name = session.new_name()
        calls.append({"run": session.request([keep(y, name)], {x: value}, release=[value.name])})
        value = pb.Handle(name=name)
    calls.append({"run": session.request([x], {x: value})})
    replies = replies_to(session, calls, per_message)
    assert (len(replies), decode_tensor(replies[-1].run.results[0].value)) == (201, 200)
    assert session.stats().handles == 1


def test_each_call_has_its_own_status_and_deadline(session):
    x = session.placeholder(i32, name="x")
    name = session.new_name()
    partial = {"session_id": session.id, "partial_run_id": session.new_name()}
    step = {"feeds": encode_feeds({x: i32(7)}), "fetches": [{"tensor": x}]}
    *failed, _, last = replies_to(
        session,
        [
            {"run": session.request([keep(x, name)])},
            {"run": session.request([x], {x: pb.Handle(name=name)})},
            {"run": session.request([add_endless_loop(session)]), "timeout_ms": 20},
            {},
            {"partial_run": {**partial, "setup": {"feeds": [x], "fetches": [x]}}},
            {"partial_run": {**partial, "step": step}},
        ],
    )
    reasons = ["MISSING_FEED", "HANDLE_NOT_MADE", "DEADLINE_EXCEEDED", "BAD_REQUEST"]
    assert [reply.failure.reason for reply in failed] == reasons
    first = failed[0].failure
    assert (first.code, first.node) == (grpc.StatusCode.INVALID_ARGUMENT.value[0], "x")
    assert decode_tensor(last.partial_run.results[0].value) == 7


def test_a_reply_does_not_wait_for_a_long_call_behind_it(session):
    runs = [session.constant(i32(1)), add_endless_loop(session)]
    requests = queue.Queue()
    requests.put(pb.StreamRequest(calls=[{"run": session.request([run])} for run in runs]))
    stream = session.stub.Stream(iter(requests.get, None), timeout=60)
    assert decode_tensor(next(stream).replies[0].run.results[0].value) == 1
    stream.cancel()
    requests.put(None)


def test_replies_fit_a_default_stub(session):
    values = np.arange(700_000, dtype=i32)
    large = session.op("Range", i32(0), i32(len(values)), i32(1))
    for reply in replies_to(session, [{"run": session.request([large])}] * 3, 3):
        np.testing.assert_array_equal(decode_tensor(reply.run.results[0].value), values)
    fits, too_large = session.stub.Run(session.request([large, large])).results
    assert fits.HasField("value")
    np.testing.assert_array_equal(session.download(too_large.handle), values)
    (as_list,) = session.stub.Run(session.request([large], value_lists=True)).results
    assert as_list.HasField("handle")


def test_a_tensor_past_2_gib_goes_up_and_comes_down(session):
    chunks = 2200
    pattern = np.arange(CHUNK // 4, dtype=i32)

    def requests():
        header = {"session_id": session.id, "dtype": "INT32", "shape": [chunks, len(pattern)]}
        yield pb.UploadRequest(header=header)
        for i in range(chunks):
            yield pb.UploadRequest(data=(pattern + i).tobytes())

    x = session.placeholder(i32)
    uploaded = session.stub.Upload(requests()).handle
    negated = session.run(keep(session.op("Neg", x)), {x: uploaded}, release=[uploaded.name])
    download = session.stub.Download(pb.DownloadRequest(session_id=session.id, handle=negated.name))
    right = [chunk.data == (-pattern - i).tobytes() for i, chunk in enumerate(download)]
    assert right == [True] * chunks


def upload(session, data, **header):
    first = pb.UploadRequest(header={"session_id": session.id, **header})
    return session.stub.Upload(iter([first, *(pb.UploadRequest(data=d) for d in data)])).handle


def test_strings_are_cut_anywhere(session):
    data = [b"\x02\x00", b"\x00\x00hi\x00\x00\x00", b"\x00"]
    handle = upload(session, data, dtype="STRING", shape=[2], string_bytes=10)
    x = session.placeholder(object)
    assert session.run(x, {x: handle}).tolist() == [b"hi", b""]
    (chunk,) = session.stub.Download(pb.DownloadRequest(session_id=session.id, handle=handle.name))
    assert (chunk.data, chunk.total_bytes) == (b"".join(data), 10)


BAD_UPLOADS = [
    ("BAD_SIZE", "only 3 bytes", [b"abc"], {"dtype": "INT32"}),
    ("BAD_SIZE", "more bytes", [b"abcd", b"e"], {"dtype": "INT32"}),
    ("BAD_SIZE", "negative", [], {"dtype": "INT32", "shape": [-5]}),
    ("BAD_SIZE", "end before", [b"\xff" * 4], {"dtype": "STRING", "string_bytes": 4}),
    ("OUT_OF_MEMORY", "--memory-limit", [], {"dtype": "INT32", "shape": [2**40]}),
    ("UNKNOWN_DEVICE", "cpu:9", [], {"dtype": "INT32", "device": "cpu:9"}),
]


@pytest.mark.parametrize(("reason", "phrase", "data", "header"), BAD_UPLOADS)
def test_a_bad_upload_leaves_nothing(session, reason, phrase, data, header):
    with fails(reason, phrase):
        upload(session, data, **header)
    assert (session.stats().handles, session.stats().memory_bytes) == (0, 0)


def test_a_client_that_stops_reading_does_not_keep_a_run_from_its_deadline(session):
    large = session.op("Fill", np.int32([1 << 24]), np.float32(1))
    calls = [
        {"run": session.request([large], max_reply_bytes=1 << 27)},
        {"run": session.request([session.constant(1)])},
        {"run": session.request([add_endless_loop(session)]), "timeout_ms": 100},
    ]
    stream = session.stub.Stream(iter([pb.StreamRequest(calls=calls)]))
    wait_until(lambda: session.stats().steps == len(calls))
    stream.cancel()
