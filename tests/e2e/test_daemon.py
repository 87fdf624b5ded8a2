import re
import signal
import stat
import time
from pathlib import Path

import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from tests.support.daemon import ROOT, Daemon, refusal
from tests.support.functions import add_endless_loop
from tests.support.protocol import Stub
from tests.support.raw_client import Session, fails, keep
from tests.support.waiting import wait_until


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0"])
def test_an_address_beyond_loopback_is_refused(address):
    assert "--insecure" in refusal("--listen", address)


def test_bad_flags_are_named(daemon):
    assert "in use" in refusal("--listen", daemon.address)
    assert "HOST:PORT" in refusal("--listen", "7470")
    assert "cpu:COUNT" in refusal("--devices", "gpu:1")
    assert "--memory-limit" in refusal("--memory-limit", "much")


def test_a_socket_file_is_private_and_not_taken_over(tmp_path):
    with Daemon(listen=f"unix:{tmp_path}/s") as daemon:
        assert stat.S_IMODE((tmp_path / "s").stat().st_mode) & 0o077 == 0
        assert "in use" in refusal("--listen", daemon.address)
        Session(Stub(daemon.address)).close()


def test_health_and_reflection_answer(stub):
    for service in "", "graphd.v1.Master":
        reply = health_pb2_grpc.HealthStub(stub.channel).Check(
            health_pb2.HealthCheckRequest(service=service)
        )
        assert reply.status == reply.SERVING
    file = ProtoReflectionDescriptorDatabase(stub.channel).FindFileContainingSymbol(
        "graphd.v1.Master"
    )
    assert "PartialRun" in [method.name for method in file.service[0].method]


def test_past_the_memory_limit_a_run_is_refused_and_handles_still_read():
    with Daemon("--memory-limit=1MiB") as daemon, Session(Stub(daemon.address)) as session:
        handle = session.upload(np.arange(100_000))
        x = session.placeholder(np.int64)
        with fails("OUT_OF_MEMORY", "--memory-limit of 1048576 bytes"):
            session.run(keep(session.op("Neg", x)), {x: handle})
        assert session.download(handle).tolist() == list(range(100_000))


def test_sigterm_ends_the_daemon_even_under_an_endless_run():
    with Daemon() as daemon:
        session = Session(Stub(daemon.address))
        future = session.stub.Run.future(session.request([add_endless_loop(session)]))
        session.stats()
        daemon.process.send_signal(signal.SIGTERM)
        assert future.exception(timeout=60) is not None


def test_the_protocol_lists_every_reason_that_the_daemon_gives():
    reasons = re.findall(r'Reason k\w+\{"(\w+)"', Path(ROOT, "runtime/core/error.h").read_text())
    listed = set(re.findall(r"\w+", Path(ROOT, "proto/graphd/v1/master.proto").read_text()))
    assert set(reasons) - listed == {"UNREACHABLE"}


@pytest.mark.native_memory
def test_an_idle_daemon_uses_no_processor_and_returns_large_blocks():
    def status():
        """The times that a thread was woken or found running, and the resident bytes."""
        tasks = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/status")]
        wakings = sum(int(n) for task in tasks for n in re.findall(r"ctxt_switches:\s+(\d+)", task))
        ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15]))
        return wakings + ticks, 1024 * int(re.search(r"VmRSS:\s+(\d+)", tasks[0])[1])

    with Daemon("--memory-limit=8GiB") as daemon, Session(Stub(daemon.address)) as session:
        pid = daemon.process.pid
        size = session.placeholder(np.int32, [1])
        count = session.op("ArgMax", session.op("RandomUniform", size, dtype=np.float32), 0)
        before = status()[1]
        session.run(count, {size: np.int32([50_000_000])})
        wait_until(lambda: status()[1] < before + 50_000_000)
        wakings = status()[0]
        time.sleep(1)
        assert status()[0] - wakings < 20  # gRPC's timers tick about once a second.
