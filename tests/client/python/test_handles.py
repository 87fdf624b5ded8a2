"""Who owns a handle, and when it is freed."""

import copy
import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import graphd
from tests.support.protocol import pb
from tests.support.waiting import wait_until


@pytest.fixture
def live_handles(s, stub):
    """Asks through another client, which carries no releases."""
    return lambda: stub.DescribeSession(pb.DescribeSessionRequest(session_id=s.id)).stats.handles


def test_dropped_handles_are_freed_without_a_call(s, live_handles):
    for _ in range(2):
        handles = [s.upload(1), s.run(graphd.keep(s.constant(2)))]
        assert live_handles() == 2
        del handles
        wait_until(lambda: live_handles() == 0)


def test_releases_ride_on_the_next_run(s, live_handles):
    x = s.placeholder("int32")
    y, h = graphd.keep(x + 1), s.upload(0)
    for _ in range(100):
        h = s.run(y, {x: h})
        assert live_handles() <= 3
    assert h.numpy() == 100


def test_a_borrowed_handle_releases_nothing_unless_told(s):
    h = s.upload([1, 2])
    assert s.handle(str(h)).shape == (2,)
    assert s.stats().handles == 1
    s.handle(str(h)).release()
    assert s.stats().handles == 0
    with pytest.raises(graphd.Error) as caught:
        h.numpy()
    assert (caught.value.code, caught.value.reason) == (
        grpc.StatusCode.NOT_FOUND,
        "HANDLE_RELEASED",
    )


def test_copies_are_the_same_handle(s):
    h = s.upload(1)
    assert copy.copy(h) is copy.deepcopy([h])[0] is h
    with pytest.raises(TypeError, match="str"):
        pickle.dumps(h)


def test_adopting_from_another_session(s):
    x = s.placeholder("int32")
    with graphd.Session(s.target) as other:
        theirs = other.upload(7)
        with pytest.raises(graphd.Error, match="adopt"):
            s.run(x, {x: theirs})
        ours = s.adopt(theirs)
    assert s.run(x, {x: ours}) == 7


def test_a_second_process_borrows(s, python):
    h = s.upload(20)
    program = """
        import sys, graphd
        s = graphd.Session.attach(*sys.argv[1:3])
        x = s.placeholder("int32")
        left, own = s.run(graphd.keep([x + 1, x + 2]), {x: s.handle(sys.argv[3])})
        print(left.disown())
    """
    (name,) = python(program, s.target, s.id, str(h))
    assert (h.numpy(), s.handle(name).numpy(), s.stats().handles) == (20, 21, 2)


def test_a_failed_run_leaves_no_handles(s):
    x = s.placeholder("int32")
    with pytest.raises(graphd.Error, match="zero") as caught:
        s.run(graphd.keep([x + 1, 1 // x]), {x: [0] * (1 << 20)})
    assert s.stats().handles == 0
    assert pickle.loads(pickle.dumps(caught.value)).reason == "DIVISION_BY_ZERO"


def test_threads_build_run_and_collect_at_once(s):
    x = s.placeholder("int32")
    shared = [x + i for i in range(60)]

    def work(start):
        h = s.upload(start)
        for tensor in shared:
            h = s.run(graphd.keep(tensor + 1), {x: h})
            cycle = [h]
            cycle.append(cycle)
        return h.numpy()

    thresholds = gc.get_threshold()
    gc.set_threshold(1, 1, 1 << 30)  # The collector then runs under every lock.
    try:
        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(work, range(6))) == [start + 1830 for start in range(6)]
    finally:
        gc.set_threshold(*thresholds)
    gc.collect()
    assert s.stats().handles == 0
