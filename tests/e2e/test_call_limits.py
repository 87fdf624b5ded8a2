"""One client cannot take all of the daemon."""

import os
import subprocess
import sys
from pathlib import Path

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from tests.support import open_calls
from tests.support.daemon import ROOT, Daemon
from tests.support.functions import add_endless_loop
from tests.support.open_calls import LARGE
from tests.support.openssl_authority import Authority
from tests.support.protocol import Stub, pb
from tests.support.raw_client import Session, fails, keep
from tests.support.waiting import wait_until
from tests.support.watched_daemon import WatchedDaemon


def endless_run(session):
    return session.stub.Run.future(session.request([add_endless_loop(session)]))


def idle_reflection(session):
    reflect = reflection_pb2_grpc.ServerReflectionStub(session.stub.channel).ServerReflectionInfo
    return open_calls.leave_open(reflect, reflection_pb2.ServerReflectionRequest(list_services=""))


STALLS = [
    open_calls.stalled_upload,
    open_calls.stalled_import,
    open_calls.unread_download,
    open_calls.unread_stream,
]


def await_metric(daemon, name, value):
    wait_until(lambda: daemon.metric(f"graphd_{name}") == value)


@pytest.mark.parametrize("hog", [endless_run, idle_reflection, *STALLS])
def test_a_connection_leaves_room_for_others_and_vital_calls_always_work(hog):
    with WatchedDaemon("--max-busy-calls=2") as daemon:
        first, second, third = (Session(Stub(daemon.address)) for _ in range(3))
        handle = third.upload([1])
        calls = [hog(first)]
        await_metric(daemon, "busy_calls", 1)
        if hog is open_calls.unread_stream:  # It is also busy before it is stuck.
            wait_until(lambda: "waits for the client" in daemon.page())
        with fails("LIMIT_EXCEEDED", "the connection", "1 busy calls", "--max-tenant-busy-calls"):
            first.run()
        calls.append(endless_run(second))
        await_metric(daemon, "busy_calls", 2)
        with fails("LIMIT_EXCEEDED", "the daemon", "2 busy calls", "--max-busy-calls"):
            third.upload([1])

        health = health_pb2_grpc.HealthStub(third.stub.channel)
        assert health.Check(health_pb2.HealthCheckRequest()).status == 1
        third.stub.KeepAlive(pb.KeepAliveRequest(session_id=third.id))
        third.stub.CancelRequests(pb.CancelRequestsRequest(session_id=third.id))
        third.release()
        second.close()
        calls[0].cancel()
        await_metric(daemon, "open_calls", 0)
        assert third.download(handle).tolist() == [1]
        assert daemon.metric("graphd_busy_calls") == daemon.metric("graphd_message_bytes") == 0


def test_a_tenant_leaves_room_for_others(tmp_path):
    authority = Authority(tmp_path / "authority")
    ada, bob = authority.equip(tmp_path, "ada", "bob")
    with WatchedDaemon(f"--credentials={tmp_path}", "--max-open-calls=4") as daemon:
        *sessions, late = (Session(authority.connect(daemon, ada)) for _ in range(3))
        await_metric(daemon, "open_calls", 0)
        streams = [open_calls.idle_stream(session) for session in sessions]
        with fails("LIMIT_EXCEEDED", "the tenant", "2 open calls", "--max-tenant-open-calls"):
            open_calls.idle_stream(late)
        Session(authority.connect(daemon, bob))
        late.close()
        for stream in streams:
            stream.cancel()


def test_unread_replies_and_large_requests_are_bounded():
    with WatchedDaemon(f"--max-message-bytes={3 * LARGE}") as daemon:
        session, other = Session(Stub(daemon.address)), Session(Stub(daemon.address))
        large, x = open_calls.add_large_tensor(session), session.placeholder(np.uint8)
        stream = open_calls.unread_stream(session, replies=1)
        wait_until(lambda: daemon.metric("graphd_message_bytes") > LARGE)
        with fails("LIMIT_EXCEEDED", "reply was dropped", "--max-tenant-message-bytes"):
            session.run(large, max_reply_bytes=2 * LARGE)
        with fails("LIMIT_EXCEEDED", "bytes of messages"):
            session.run(keep(x), {x: np.zeros(LARGE, np.uint8)})
        y = other.placeholder(np.uint8)
        other.run(keep(y), {y: np.zeros(LARGE, np.uint8)})
        stream.cancel()
        await_metric(daemon, "message_bytes", 0)


def test_a_stalled_call_is_ended_and_an_idle_stream_is_not():
    with WatchedDaemon("--stall-seconds=1") as daemon:
        session = Session(Stub(daemon.address))
        idle = open_calls.idle_stream(session)
        calls = [stall(session) for stall in STALLS]
        calls.append(open_calls.unread_stream(session, replies=1))
        wait_until(lambda: daemon.log().count("--stall-seconds") == len(calls))
        await_metric(daemon, "open_calls", 1)
        assert session.stats().memory_bytes < 1000 and not idle.done()
        idle.cancel()


def test_many_endless_loops_take_turns_and_still_stop():
    def running_threads():
        tasks = Path(f"/proc/{daemon.process.pid}/task").iterdir()
        return sum((task / "stat").read_text().split()[2] == "R" for task in tasks)

    with WatchedDaemon(log_level="info", preexec_fn=use_one_core) as daemon:
        hog, other = Session(Stub(daemon.address)), Session(Stub(daemon.address))
        request = hog.request([add_endless_loop(hog)])
        calls = [hog.stub.Run.future(request) for _ in range(200)]
        await_metric(daemon, "busy_calls", len(calls))
        wait_until(lambda: running_threads() < 20)
        assert "waits for its turn" in daemon.page()
        assert other.run(other.op("Neg", 1)) == -1
        with pytest.raises(grpc.RpcError, match="DEADLINE_EXCEEDED"):
            hog.stub.Run(request, timeout=0.1)
        await_metric(daemon, "busy_calls", len(calls))
        hog.close()
        assert {call.code() for call in calls} == {grpc.StatusCode.CANCELLED}


def use_one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def test_a_result_of_4_gib_is_refused_under_256_mib_and_handles_still_read():
    with Daemon("--memory-limit=256MiB") as daemon, Session(Stub(daemon.address)) as session:
        handle = session.upload(np.arange(1000))
        size = session.placeholder(np.int32, [1])
        for dims, feeds in (size, {size: np.int32([1 << 30])}), (np.int32([1 << 30]), {}):
            huge = session.op("Fill", dims, np.float32(1))
            for fetch in huge, keep(huge):
                with fails("OUT_OF_MEMORY", "--memory-limit") as caught:
                    session.run(fetch, feeds)
                assert caught.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        assert session.download(handle).tolist() == list(range(1000))


DOOMED_CLIENT = """
import sys, numpy as np
from tests.support import open_calls
from tests.support.functions import add_endless_loop
from tests.support.protocol import Stub
from tests.support.raw_client import PartialRun, Session

session = Session(Stub(sys.argv[1]), lease_ms=1500)
endless = session.stub.Run.future(session.request([add_endless_loop(session)]))
x, y = session.placeholder(np.float64), session.placeholder(np.float64)
run = PartialRun(session, [session.op("AddV2", x, y)], [x, y])
run.step(feeds={x: session.upload(np.zeros(100_000))})
calls = [open_calls.stalled_upload(session), open_calls.unread_download(session)]
print("ready", flush=True)
sys.stdin.read()
"""


def test_a_killed_clients_memory_is_free_when_its_lease_ends():
    with WatchedDaemon() as daemon:
        command = [sys.executable, "-c", DOOMED_CLIENT, daemon.address]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, cwd=ROOT, **pipes) as client:
            assert client.stdout.readline() == b"ready\n"
            wait_until(lambda: daemon.metric("graphd_memory_bytes") > LARGE)
            client.kill()
        await_metric(daemon, "memory_bytes", 0)
        assert daemon.metric("graphd_sessions") == daemon.metric("graphd_open_calls") == 0
