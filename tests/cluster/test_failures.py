"""Workers and masters that die, freeze, come late and come back."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

from tests.e2e.test_appending import Appender, rows
from tests.support.arrays import i32
from tests.support.cluster import (
    Cluster,
    Workers,
    answering,
    free_address,
    kill,
    resident_bytes,
    task,
)
from tests.support.daemon import Daemon, refusal
from tests.support.functions import function
from tests.support.protocol import Stub
from tests.support.raw_client import Session, fails, keep
from tests.support.restarts import DurableDaemon, attach_again, checkpoint
from tests.support.waiting import wait_until

MIB = 1 << 20
LARGE = np.arange(MIB, dtype=np.int32)


class Program:
    """A handle, a variable and a node on each of two workers."""

    def __init__(self, session):
        self.session, self.x = session, session.placeholder("int32")
        self.handles = [session.upload(LARGE, device=task(i)) for i in range(2)]
        self.negated = [session.op("Neg", self.x, device=task(i)) for i in range(2)]
        variables = [session.op("VarHandleOp", dtype=np.int32, device=task(i)) for i in range(2)]
        self.assigns = [session.op("AssignVariableOp", each, self.x) for each in variables]
        self.reads = [session.op("ReadVariableOp", each) for each in variables]
        session.run(feeds={self.x: i32(7)}, targets=self.assigns)

    def check(self, worker, value=7):
        result = self.session.run(self.negated[worker], {self.x: self.handles[worker]})
        np.testing.assert_array_equal(result, -LARGE)
        assert self.session.run(self.reads[worker]) == value

    def check_that_all_that_needs_worker_1_fails(self):
        """The deadline shows that they fail within 10 s."""
        session = self.session
        needs = [
            ([self.negated[1]], {self.x: i32(1)}),
            ([self.negated[0]], {self.x: self.handles[1]}),
            ([self.reads[1]], {}),
            ([self.x], {self.x: self.handles[1]}),
        ]

        def expect_failure(need):
            with fails("WORKER_UNAVAILABLE", task(1), "lost with it"):
                session.run(*need, timeout=10)

        with ThreadPoolExecutor(len(needs)) as pool:
            calls = [pool.submit(expect_failure, need) for need in needs]
            self.check(0)
            with pytest.raises(grpc.RpcError) as late:
                session.run(*needs[0], timeout=0.1)
            assert late.value.code() == grpc.StatusCode.DEADLINE_EXCEEDED
        for call in calls:
            call.result()


def endless_on(session, device):
    session.extend(functions=[function("same", {"go": bool}, [], ["go"])])
    return session.op("While", np.True_, cond="same", body="same", device=device)


def cpu_ticks(daemon):
    with open(f"/proc/{daemon.process.pid}/stat") as stat:
        return sum(map(int, stat.read().split()[13:15]))


def wait_until_idle(daemon):
    def is_idle():
        before = cpu_ticks(daemon)
        time.sleep(0.3)
        return cpu_ticks(daemon) <= before + 1

    wait_until(is_idle)


def test_a_killed_worker_fails_only_what_needs_it_and_can_come_back():
    with Cluster(2) as cluster, Session(cluster.stub) as session:
        program = Program(session)
        kill(cluster.workers[1])
        program.check_that_all_that_needs_worker_1_fails()
        assert answering(cluster.stub) == [True, False]
        with Session(cluster.stub) as one, Session(cluster.stub) as two:
            assert one.upload(1).device == two.upload(1).device == task(0)

        cluster.workers.start_again(1)
        assert session.run(program.negated[1], {program.x: i32(1)}) == -1
        with fails("HANDLE_LOST", program.handles[1].name, f"lost with worker {task(1)}"):
            session.download(program.handles[1])
        with fails("UNINITIALIZED", f"lost with worker {task(1)}"):
            session.run(program.reads[1])
        session.run(feeds={program.x: i32(8)}, targets=program.assigns[1:])
        program.handles[1] = session.upload(LARGE, device=task(1))
        program.check(1, 8)
        program.check(0)


def test_a_frozen_worker_fails_the_same_and_thaws_with_all_that_it_had():
    with Cluster(2) as cluster, Session(cluster.stub) as session:
        program = Program(session)
        cluster.workers[1].process.send_signal(signal.SIGSTOP)
        program.check_that_all_that_needs_worker_1_fails()
        cluster.workers[1].process.send_signal(signal.SIGCONT)
        program.check(1)


def test_a_worker_that_is_gone_for_its_lease_has_lost_its_handles():
    with Cluster(1, "--worker-lease-seconds=2") as cluster, Session(cluster.stub) as session:
        handle, x = session.upload(1), session.placeholder("int64")
        kill(cluster.workers[0])

        def reason():
            error = session.stub.Run.future(
                session.request([x], {x: handle}), timeout=0.2
            ).exception()
            return error and dict(error.trailing_metadata() or {}).get("graphd-reason")

        wait_until(lambda: reason() == "HANDLE_LOST")
        assert session.run(keep(x), {x: 3}).device == "cpu:0"


def test_a_master_starts_alone_and_a_call_waits_for_its_worker():
    address = free_address()
    with Daemon(f"--workers={address}") as master, ThreadPoolExecutor() as pool:
        session = Session(Stub(master.address))
        x = session.placeholder("int32")
        assert session.run(session.op("Neg", x), {x: i32(1)}) == -1
        call = pool.submit(session.run, keep(session.op("Neg", x, device=task(0))), {x: i32(1)})
        wait_until(lambda: session.stats().cached_plans == 2)
        with Daemon("--worker", listen=address):
            assert call.result().device == task(0)


def test_a_name_stands_for_the_workers_that_it_resolves_to():
    with Workers(1) as workers:
        with Daemon(f"--workers={workers[0].address.replace('127.0.0.1', 'localhost')}") as master:
            session = Session(Stub(master.address))
            assert session.upload(1).device == task(0)
            assert answering(session.stub) == [True]


def test_deadlines_and_failures_stop_the_work_on_every_worker(cluster, session):
    endless, x = endless_on(session, task(0)), session.placeholder("int32")
    with pytest.raises(grpc.RpcError) as late:
        session.run(endless, timeout=0.3)
    assert late.value.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    wait_until_idle(cluster.workers[0])
    with fails("DIVISION_BY_ZERO"):
        session.run([endless, session.op("FloorDiv", x, x, device=task(1))], {x: i32(0)})
    wait_until_idle(cluster.workers[0])


@pytest.mark.native_memory
def test_a_worker_frees_what_is_released_and_what_a_dead_master_held():
    with Workers(1) as workers:
        master = Daemon(workers.flag, "--worker-lease-seconds=2")
        session = Session(Stub(master.address))
        x = session.placeholder("int32")
        large = keep(session.op("Fill", x, i32(1), device=task(0)))
        handles = [session.run(large, {x: i32([64 * MIB])}) for _ in range(2)]
        full = resident_bytes(workers[0])
        session.release(handles[0])
        wait_until(lambda: resident_bytes(workers[0]) < full - 200 * MIB)
        call = session.stub.Run.future(session.request([endless_on(session, task(0))]))
        wait_until(lambda: session.stats().cached_plans == 2)
        master.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: resident_bytes(workers[0]) < full - 450 * MIB)
        wait_until_idle(workers[0])
        kill(master)
        assert call.exception() is not None


def test_quotas_cover_what_workers_hold_and_compute():
    limits = {"worker_flags": ["--memory-limit=40MiB"]}
    with Cluster(1, "--session-memory-limit=24MiB", **limits) as cluster:
        first, second = Session(cluster.stub), Session(cluster.stub)

        def fill(session, mebibytes, total=False):
            x = session.placeholder("int32")
            filled = session.op("Cumsum", session.op("Fill", x, i32(1)), i32(0))
            result = session.op("Max", filled, i32(0)) if total else filled
            return session.run(keep(result), {x: i32([mebibytes * MIB // 4])})

        kept = first.upload(np.ones(20 * MIB, np.uint8))
        assert first.stats().memory_bytes == 20 * MIB
        with fails("OUT_OF_MEMORY", "the master's memory limits", task(0)):
            fill(first, 8, total=True)
        with fails("OUT_OF_MEMORY", "--memory-limit", task(0)):
            fill(second, 22)
        first.release(kept)
        assert second.download(fill(second, 10))[-1] == 10 * MIB // 4


def test_checkpoints_cover_workers(folder):
    with Workers(2) as workers, DurableDaemon(folder, workers.flag) as master:
        program = Program(master.session())
        master.restart()
        for worker in range(2):
            program.check(worker)
        program.session.run(feeds={program.x: i32(8)}, targets=program.assigns)
        assert checkpoint(program.session) < MIB
        assert checkpoint(program.session) == 0
        program.session.run(feeds={program.x: i32(9)}, targets=program.assigns)

        master.kill()
        for worker in range(2):
            kill(workers[worker])
        master.start()
        attach_again(program.session)
        for worker in range(2):
            workers.start_again(worker)
            program.check(worker, 8)
            assert program.session.run(keep(program.reads[worker])).device == task(worker)


def test_a_dead_worker_holds_up_no_save_and_no_stop(folder):
    with Workers(2) as workers, DurableDaemon(folder, workers.flag) as master:
        program = Program(master.session())
        checkpoint(program.session)
        kill(workers[1])
        wait_until(lambda: answering(master.stub) == [True, False])
        with fails("WORKER_UNAVAILABLE", task(1), "has a variable of the session"):
            checkpoint(program.session)
        master.restart()
        workers.start_again(1)
        program.check(1)
        assert program.session.stub.Run(program.session.request()).epoch == 1


def test_a_cache_that_grew_on_a_worker_is_restored_under_the_same_limit(folder):
    with (
        Workers(1) as workers,
        DurableDaemon(folder, workers.flag, "--memory-limit=8MiB") as master,
    ):
        session = master.session()
        append = Appender(session)
        cache = [session.upload(rows(20_000))]
        for step in range(20):
            cache.append(append(cache[-1], rows(1, step)))
        expected = session.download(cache[-1])
        master.restart()
        np.testing.assert_array_equal(session.download(append(cache[-1], rows(0))), expected)
        np.testing.assert_array_equal(session.download(cache[5]), expected[:, :20_005])


def test_flags_that_make_no_sense_are_refused():
    assert "excludes" in refusal("--worker", "--workers=a:1")
    assert "twice" in refusal("--listen=127.0.0.1:0", "--workers=127.0.0.1:1,127.0.0.1:1")
    assert "HOST:PORT" in refusal("--listen=127.0.0.1:0", "--workers=nowhere")
    assert "--credentials" in refusal("--worker", "--listen=0.0.0.0:0")
