"""Connections that drop, and daemons that restart or crash."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

import graphd
from graphd._attachment import Ticket, run_request_head
from graphd.v1 import master_pb2 as pb
from tests.support.waiting import wait_until


@contextmanager
def fails(reason, phrase=""):
    with pytest.raises(graphd.Error, match=phrase or None) as caught:
        yield
    assert caught.value.reason == reason


@pytest.fixture
def s(mishaps):
    with graphd.Session(mishaps.address) as session:
        yield session


def next_of(counter):
    """New nodes each time. A request that took effect twice, or never, shows in the count."""
    return counter.read(after=[counter.assign_add(1)])


def test_small_calls_take_effect_once(s, mishaps):
    counter, x = s.variable(0), s.placeholder("int32")
    mishaps.proxy.cut_within(4000)
    for count in range(1, 25, 2):
        assert s.adopt(s.run(graphd.keep(next_of(counter)))).numpy() == count
        first = next_of(counter)
        second = first + x
        with s.partial_run([first, second], x) as steps:
            assert steps.run(first) == count + 1
            assert steps.run(second, {x: 1}) == count + 2
    assert s.run(counter) == 24 and mishaps.proxy.cuts > 5
    wait_until(lambda: s.stats().handles == 0)


def test_a_pipeline_sends_again_what_is_unanswered(s, mishaps):
    counter, x = s.variable(0), s.placeholder("int32")
    total, step = s.upload(0), graphd.keep(next_of(counter) + x)
    mishaps.proxy.cut_within(8000)
    with s.pipeline() as pipeline:
        for _ in range(300):
            total = pipeline.run(step, {x: total})
    assert (total.numpy(), s.run(counter)) == (300 * 301 // 2, 300) and mishaps.proxy.cuts > 5
    wait_until(lambda: s.stats().handles == 1)


def test_transfers_and_imports(s, mishaps):
    x, large = s.placeholder("int32"), np.arange(1_200_000, dtype="i")
    mishaps.proxy.cut_within(800_000)
    for imports in range(1, 5):
        mishaps.model.touch()
        model = s.import_model(mishaps.model)
        assert (s.run(model.outputs["y"], {model.inputs["x"]: 0}) == large[:100_000]).all()
        assert s.stats().functions == imports
    mishaps.proxy.cut_within(12_000_000)
    for _ in range(3):
        assert (s.run(x + 0, {x: large}) == large).all()
    assert mishaps.proxy.cuts > 5
    wait_until(lambda: s.stats().handles == 0)


def test_a_run_goes_on_through_a_cut(s, mishaps):
    turns, go = s.variable(0), s.variable(True)
    loop = s.while_loop(lambda n: go.read(), lambda n: (turns.assign_add(1), n + 1)[1], 0)
    with ThreadPoolExecutor() as pool:
        run = pool.submit(s.run, loop)
        wait_until(lambda: s.run(turns) > 0)
        mishaps.proxy.cut_now()
        s.run(go.assign(False))
        assert run.result() == s.run(turns)


def test_a_cancelled_run_does_not_linger(s, mishaps, endless):
    with pytest.raises(KeyboardInterrupt), s.pipeline() as pipeline:
        pipeline.submit(endless)
        assert not mishaps.proxy.saw_cancel_requests
        raise KeyboardInterrupt
    wait_until(lambda: mishaps.proxy.saw_cancel_requests)


def test_the_lease_is_renewed_through_cuts(mishaps):
    with graphd.Session(mishaps.address, lease=1.5) as s:
        handle = s.upload(1)
        for _ in range(10):
            mishaps.proxy.cut_now()
            time.sleep(0.2)
        assert handle.numpy() == 1


def test_restarts_go_unnoticed(s, mishaps):
    counter, handle, pipeline = s.variable(0), s.upload(np.arange(1000)), s.pipeline()
    step = next_of(counter)
    assert pipeline.run(step) == 1
    mishaps.restart()
    count = pipeline.run(step)
    with ThreadPoolExecutor(1) as pool:
        restarts = [pool.submit(mishaps.restart) for _ in range(2)]
        while not restarts[-1].done():
            futures = [pipeline.submit(step) for _ in range(20)]
            assert [f.result() for f in futures] == list(range(count + 1, count + 21))
            assert s.run(next_of(counter)) == (count := count + 21)
            assert (s.adopt(handle).numpy() == np.arange(1000)).all()
    assert (s.run(counter), s.epoch) == (count, 1)


def test_after_a_crash_the_session_works_on_from_its_checkpoint(mishaps):
    with graphd.Session(mishaps.address, lease=4) as s:
        counter = s.variable(0)
        saved = s.run(graphd.keep(next_of(counter)))
        assert s.checkpoint() > 0
        step, fresh = next_of(counter), s.variable(7)
        loop = s.while_loop(lambda n: n < 100, lambda n: n * 2, counter)
        large, model = s.constant(np.zeros(1 << 20)), s.import_model(mishaps.model)
        later, _ = s.run(graphd.keep([step, large]))
        assert (s.run(step), s.run(loop)) == (3, 192)

        mishaps.crash()
        time.sleep(1.2)  # A renewal of the lease comes first.
        with fails("ROLLED_BACK"):
            s.run(step)
        assert (s.epoch, saved.numpy(), s.run(step), s.run(loop)) == (2, 1, 2, 128)
        with fails("HANDLE_LOST"):
            later.numpy()
        for reason, tensor in ("UNKNOWN_NODE", large), ("UNKNOWN_NODE", model.outputs["y"]):
            with fails(reason, "lost in a restart"):
                s.run(tensor)
        with fails("UNINITIALIZED", "lost in a restart"):
            s.run(fresh)
        assert s.run(s.import_model(mishaps.model)(x=1)["y"])[5] == 6


def test_every_call_tells_of_a_crash_once(s, mishaps):
    counter = s.variable(0)
    handle, step, pipeline = s.upload(1), next_of(counter), s.pipeline()
    s.checkpoint()

    def pipelined():
        for _ in range(3):
            pipeline.submit(step)
        pipeline.wait()

    calls = [handle.numpy, s.stats, s.checkpoint, pipelined]
    calls += [lambda: s.upload(1), lambda: s.adopt(handle), lambda: s.import_model(mishaps.model)]
    calls += [lambda: s.partial_run(step), lambda: (step + 1).shape]
    for epoch, call in enumerate(calls, 2):
        s.run(step)
        mishaps.crash()
        assert "crashed" in repr(step + 1)
        with fails("ROLLED_BACK"):
            call()
        assert (s.epoch, s.run(counter)) == (epoch, 0)
        pipeline.wait()


def test_the_wait_for_a_daemon_ends(s, mishaps):
    step = next_of(s.variable(0))
    with graphd.Session(mishaps.address, retry_for=0.2) as hasty:
        one, pipeline = hasty.constant(1), hasty.pipeline()
        hasty.run(one)
        mishaps.stop()
        for runner in hasty, pipeline:
            with fails("UNREACHABLE", "gave up after 0.2 s"):
                runner.run(one)
    with fails("DEADLINE_EXCEEDED"):
        s.run(s.constant(1), timeout=0.1)
    mishaps.start()
    assert s.run(step) == 1


def test_nobody_waits_for_a_daemon_that_never_was_or_cannot_be_back(tmp_path):
    with fails("UNREACHABLE", "^cannot reach"):
        graphd.Session(f"unix:{tmp_path}/nothing", retry_for=1e6)
    with graphd.Session(retry_for=1e6) as s:
        s._link.connection.daemon.stop()
        with fails("UNREACHABLE", "^cannot reach"):
            s.upload(1)


@pytest.mark.parametrize("number", [1, 127, 128, 16_383, 16_384, 2**40 + 5])
def test_a_ticket_is_written_out_as_protobuf_would(s, number):
    s._link._ticket_numbers = iter([number])
    expected = pb.RunRequest(session_id=s.id)
    with Ticket(s._link, expected, s.epoch) as ticket:
        joined = run_request_head(s.id, s.epoch).SerializeToString() + ticket.as_run_request()
    assert pb.RunRequest.FromString(joined) == expected
    assert expected.retry.answered_below == number
