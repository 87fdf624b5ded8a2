"""After a crash, a session is as at its last checkpoint, and says so."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np

from tests.e2e.test_appending import Appender
from tests.support.arrays import i32, i64
from tests.support.functions import add_endless_loop
from tests.support.protocol import pb
from tests.support.raw_client import fails, keep
from tests.support.restarts import Counter, DurableDaemon, attach_again, checkpoint
from tests.support.waiting import wait_until

KILLS = 200
MIB = 1 << 20


def test_a_crash_rolls_back_and_no_client_can_miss_it(durable):
    session, unsaved = durable.session(), durable.session()
    counter, kept = Counter(session, i32(1)), session.upload(10)
    released_later = session.upload(11)
    checkpoint(session)
    assert counter.add(i32(1)) == 2
    session.release(released_later)
    later = [session.upload(12), session.upload(13, handle=session.new_name())]
    prefixes = {session.info.prefix, durable.session(session_id=session.id).info.prefix}
    for epoch in 2, 3:
        durable.crash()
        for refused in (
            lambda: counter.add(i32(1), epoch=session.info.epoch),
            lambda: counter.add(i32(1), request_id=session.new_name()),
            lambda: session.run(keep(counter.value, session.new_name())),
            lambda: session.upload(1, epoch=session.info.epoch),
            lambda: session.extend(epoch=session.info.epoch),
            lambda: checkpoint(session, epoch=session.info.epoch),
        ):
            with fails("ROLLED_BACK", "crash"):
                refused()
        assert session.stub.Run(session.request()).epoch == epoch
        assert session.stub.KeepAlive(pb.KeepAliveRequest(session_id=session.id)).epoch == epoch
        attach_again(session)
        assert session.info.epoch == epoch and session.info.prefix not in prefixes
        prefixes.add(session.info.prefix)
        assert counter.add(i32(1), epoch=epoch, request_id=session.new_name()) == 2
        assert (session.download(kept), session.download(released_later)) == (10, 11)
        made = [session.upload(0) for _ in range(5)]
        for handle in later:
            with fails("HANDLE_LOST", "lost in a restart"):
                session.download(handle)
        later += made
    with fails("UNKNOWN_SESSION", "lost in a restart"):
        unsaved.stats()
    durable.restart()
    assert counter.read(epoch=3) == 2


def test_only_what_has_changed_is_written(durable):
    session, rng = durable.session(), np.random.default_rng(0)
    weights = rng.random(4 * MIB, np.float32)
    session.constant(rng.random(MIB // 2, np.float32))
    table = Counter(session, np.zeros(1, np.float32))
    session.run(feeds={table.x: session.upload(weights)}, targets=[table.assign])
    small = [session.upload(rng.random(16)) for _ in range(2000)]
    append = Appender(session)
    cache = append(session.upload(rng.random((4, 8192, 64), np.float32)), np.ones((4, 1, 64), "f"))
    assert checkpoint(session) > 26 * MIB
    assert checkpoint(session) == 0

    session.release(small[1000])
    session.constant(1)
    assert 0 < checkpoint(session) < 64 << 10
    update = session.op("ResourceScatterUpdate", table.variable, i64([5]), np.float32([1]))
    session.run(targets=[update])
    assert MIB < checkpoint(session) < 1.1 * MIB
    longer = append(cache, np.ones((4, 1, 64), "f"))
    session.release(cache)
    assert checkpoint(session) < 64 << 10
    durable.restart()
    assert checkpoint(session) < 64 << 10

    before = durable.stored_bytes()
    session.release(longer)
    checkpoint(session)
    assert durable.stored_bytes() < before
    session.close()
    assert durable.stored_bytes() < 100


def test_the_periodic_save_is_held_up_by_no_endless_call(folder):
    with DurableDaemon(folder, "--checkpoint-seconds=0.05") as daemon:
        stuck, session = daemon.session(), daemon.session()
        forever = Counter(stuck, i32(0))
        calls = [
            stuck.stub.Run.future(stuck.request([forever.value, add_endless_loop(stuck)])),
            session.stub.Run.future(session.request([add_endless_loop(session)])),
        ]
        wait_until(lambda: stuck.stats().cached_plans == 2 and session.stats().cached_plans == 1)
        assert forever.add(i32(1)) == 1
        marker = b"a run of bytes that no other file has"
        handle = session.upload(np.frombuffer(marker, np.uint8))
        # Once a later change is on the disk, the checkpoint before it is whole.
        for text in marker, marker[::-1]:
            session.upload(np.frombuffer(text, np.uint8))
            wait_until(lambda text=text: is_stored(daemon, text))
        daemon.crash()
        assert session.download(handle).tobytes() == marker
        assert all(call.exception() is not None for call in calls)


def is_stored(daemon, text):
    try:
        return any(text in path.read_bytes() for path in daemon.files())
    except FileNotFoundError:
        return False


def test_a_checkpoint_never_has_half_a_step(durable):
    session = durable.session()
    a, b = Counter(session, np.zeros(MIB // 8, np.int64)), Counter(session, i64(0))
    one, ones = session.upload(i64(1)), session.upload(np.ones(MIB // 8, np.int64))
    done = threading.Event()

    def step():
        while not done.is_set():
            session.run(feeds={a.x: ones, b.x: one}, targets=[a.update, b.update])

    for turn in range(1, 11):
        done.clear()
        with ThreadPoolExecutor() as pool:
            steps, start = [pool.submit(step) for _ in range(4)], b.read()
            wait_until(lambda start=start: b.read() > start + 4)
            checkpoint(session)
            done.set()
        assert [future.result() for future in steps] == [None] * 4
        durable.crash()
        assert set(a.read().tolist()) == {int(b.read())} and b.read() > 4 * turn


def test_every_acknowledged_checkpoint_outlasts_a_kill(durable):
    """Each step changes a variable of several chunks, swaps a handle and adds a node."""
    session, rng = durable.session(), random.Random(0)
    ramp = np.arange(300_000)
    counter = Counter(session, ramp)
    ones, one = session.upload(np.ones_like(ramp)), session.constant(1)
    part = session.op("Slice", counter.sum, i32([0]), i32([5000]))
    checkpoint(session)
    step, handle, interrupted = 0, None, 0
    for _ in range(KILLS):
        acknowledged, in_checkpoint = step, False
        started = threading.Event()

        def work(step, handle, started):
            nonlocal acknowledged, in_checkpoint
            try:
                for next_step in itertools.count(step + 1):
                    session.op("Identity", one, name=f"step_{next_step}")
                    release = [handle.name] if handle else []
                    handle = session.run(keep(part), {counter.x: ones}, release=release)
                    in_checkpoint = True
                    started.set()
                    checkpoint(session)
                    acknowledged, in_checkpoint = next_step, False
            except grpc.RpcError as error:
                assert error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)

        with ThreadPoolExecutor() as pool:
            working = pool.submit(work, step, handle, started)
            assert started.wait(60)
            time.sleep(rng.uniform(0, 0.02))
            durable.process.kill()
            working.result()
        interrupted += in_checkpoint
        durable.crash()

        step = int(counter.read()[0])
        assert step in (acknowledged, acknowledged + 1)
        np.testing.assert_array_equal(counter.read(), ramp + step)
        listed = session.stub.ListHandles(pb.ListHandlesRequest(session_id=session.id)).handles
        made = [h for h in listed if h.name != ones.name]
        assert len(made) == min(step, 1)
        if step > 0:
            (handle,) = made
            np.testing.assert_array_equal(session.download(handle), ramp[:5000] + step)
            assert session.run(f"step_{step}") == 1
        with fails("UNKNOWN_NODE"):
            session.run(f"step_{step + 1}")
    assert interrupted > KILLS / 2
    assert durable.stored_bytes() < 3 * ramp.nbytes
