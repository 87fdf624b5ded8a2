"""Memory quotas cover all that a client can make the daemon hold, and a refusal loses nothing."""

import queue
from contextlib import contextmanager

import numpy as np
import pytest

from tests.support.arrays import i32
from tests.support.daemon import Daemon
from tests.support.functions import function
from tests.support.protocol import Stub, pb
from tests.support.raw_client import PartialRun, Session, fails, keep, node
from tests.support.waiting import wait_until

MIB = 1 << 20
QUOTA = 8 * MIB


@pytest.fixture(scope="module")
def stub():
    with Daemon(f"--session-memory-limit={QUOTA}") as daemon:
        yield Stub(daemon.address)


def charged(stub):
    devices = stub.ListDevices(pb.ListDevicesRequest())
    return devices.memory_bytes + devices.bookkeeping_bytes


@contextmanager
def refused(session):
    kept = session.upload(np.arange(100))
    with fails("OUT_OF_MEMORY", "--session-memory-limit"):
        yield
    assert charged(session.stub) <= QUOTA
    np.testing.assert_array_equal(session.download(kept), np.arange(100))
    session.close()
    assert charged(session.stub) == 0


@pytest.mark.parametrize("flag", ["memory-limit", "tenant-memory-limit", "session-memory-limit"])
def test_each_quota_is_named(flag):
    with Daemon(f"--{flag}=10MiB") as daemon:
        first, second = Session(Stub(daemon.address)), Session(Stub(daemon.address))
        first.upload(np.zeros(6 * MIB, np.uint8))
        with fails("OUT_OF_MEMORY", f"'s --{flag} of {10 * MIB} bytes"):
            (first if flag.startswith("session") else second).upload(np.zeros(6 * MIB, np.uint8))
        if flag.startswith("session"):
            second.upload(np.zeros(6 * MIB, np.uint8))


@pytest.mark.parametrize("flag", ["--max-sessions", "--max-tenant-sessions"])
def test_sessions_are_counted(flag):
    with Daemon(f"{flag}=2") as daemon:
        stub = Stub(daemon.address)
        named, other = Session(stub, name="named"), Session(stub)
        with fails("LIMIT_EXCEEDED", f"2 sessions ({flag})"):
            Session(stub)
        assert Session(stub, name="named").id == named.id
        other.close()
        Session(stub)


def test_nodes_are_counted_in_functions_too():
    with Daemon("--max-nodes=3") as daemon:
        session = Session(Stub(daemon.address))
        session.extend(functions=[function("f", {"a": bool, "b": bool}, [], ["a"])])
        one = session.constant(1)
        with fails("LIMIT_EXCEEDED", "3 nodes (--max-nodes)"):
            session.constant(2)
        assert session.run(one) == 1


def test_many_nodes(session):
    with refused(session):
        for batch in range(100):
            session.extend([node(f"{batch}_{i}", "NoOp") for i in range(1000)])


def test_a_few_nodes_with_many_outputs(session):
    x = session.placeholder("float32")
    with refused(session):
        session.extend([node(f"parts{i}", "Unpack", x, num=60_000) for i in range(1000)])


def test_a_plan_that_doubles_with_each_function(session):
    functions = [function("f0", {"x": "float32"}, [node("y", "Sin", "x")], ["y"])]
    for i in range(1, 18):
        calls = [node("a", "Call", "x", f=f"f{i - 1}"), node("y", "Call", "a", f=f"f{i - 1}")]
        functions.append(function(f"f{i}", {"x": "float32"}, calls, ["y"]))
    session.extend(functions=functions)
    x = session.placeholder("float32")
    y = session.op("Call", x, f="f17")
    with refused(session):
        session.run(y, {x: np.float32(1)})


def test_folding(session):
    column = session.constant(np.ones((MIB // 2, 1), np.float32))
    parts = [session.op("Mul", column, np.float32(i + 2)) for i in range(6)]
    with refused(session):
        session.run([keep(part) for part in parts])


def test_many_small_handles(session):
    one = session.constant(1)
    with refused(session):
        for _ in range(100):
            session.run([keep(one)] * 1000)


def test_many_partial_runs(session):
    x = y = session.placeholder("int32")
    for _ in range(100):
        y = session.op("Cumsum", y, i32(0))
    with refused(session):
        for _ in range(2000):
            PartialRun(session, [y], [x])


def test_an_upload_is_charged_before_its_bytes_come(session):
    header = {"session_id": session.id, "dtype": "UINT8", "shape": [6 * MIB]}
    chunks = queue.Queue()
    chunks.put(pb.UploadRequest(header=header))
    upload = session.stub.Upload.future(iter(chunks.get, None))
    wait_until(lambda: session.stats().memory_bytes == 6 * MIB)
    with fails("OUT_OF_MEMORY"):
        session.upload(np.zeros(6 * MIB, np.uint8))
    upload.cancel()
    chunks.put(None)
    wait_until(lambda: session.stats().memory_bytes == 0)


def test_a_stalled_import_does_not_keep_its_session_alive(stub):
    session = Session(stub, lease_ms=500)
    session.upload(np.zeros(4 * MIB, np.uint8))
    requests = queue.Queue()
    requests.put(pb.ImportModelRequest(start={"session_id": session.id, "name": "m"}))
    call = stub.ImportModel(iter(requests.get, None))
    wait_until(lambda: charged(stub) == 0)
    requests.put(None)
    with fails("SESSION_EXPIRED"):
        list(call)


def test_caches_are_charged_and_leave_room_for_tensors(session):
    x = session.placeholder("uint8")
    empty = session.stats().bookkeeping_bytes
    for _ in range(100):
        session.run(x, {x: np.zeros(100_000, np.uint8)}, request_id=session.new_name())
    with_answers = session.stats().bookkeeping_bytes
    assert QUOTA / 16 < with_answers - empty < QUOTA / 7
    for count in range(1, 600):
        session.run([x] * count, {x: np.uint8(0)})
    assert QUOTA / 32 < session.stats().bookkeeping_bytes - with_answers < QUOTA / 7
    session.upload(np.zeros(5 * MIB, np.uint8))
