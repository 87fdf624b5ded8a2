import numpy as np
import pytest

from tests.support.protocol import pb
from tests.support.raw_client import Session, fails, keep, node
from tests.support.waiting import wait_until

i32 = np.int32


def test_a_kept_product_is_fed_directly(session):
    fifty = session.run(keep(session.op("Mul", i32(10), i32(5))))
    x = session.placeholder(i32)
    assert session.run(session.op("Mul", x, i32(10)), {x: pb.Handle(name=fifty.name)}) == 500


def test_a_kept_product_is_fed_through_the_graph(session):
    handle = session.run(session.op("GetSessionHandle", session.op("Mul", i32(10), i32(5))))
    holder = session.placeholder(object, [])
    x = session.op("GetSessionTensor", holder, dtype=i32)
    assert session.run(session.op("Mul", x, i32(10)), {holder: handle}) == 500


def test_both_routes_share_one_store(session):
    holder = session.placeholder(object, [])
    direct = session.upload(i32(7))
    assert (
        session.run(session.op("GetSessionTensor", holder, dtype=i32), {holder: direct.name}) == 7
    )
    with fails("TYPE_MISMATCH", "float32", "int32"):
        session.run(session.op("GetSessionTensor", holder, dtype=np.float32), {holder: direct.name})

    made = session.run(session.op("GetSessionHandle", i32(8))).item().decode()
    x = session.placeholder(i32)
    assert session.run(x, {x: pb.Handle(name=made)}) == 8

    delete = session.op("DeleteSessionTensor", holder)
    session.run(feeds={holder: direct.name}, targets=[delete])
    with fails("HANDLE_RELEASED", direct.name):
        session.run(x, {x: direct})
    with fails("HANDLE_RELEASED", node=delete):
        session.run(feeds={holder: direct.name}, targets=[delete])


def test_a_tensor_is_kept_only_if_the_step_succeeds_and_fetches_its_handle(session):
    x = session.placeholder(i32)
    get_handle = session.op("GetSessionHandle", x)
    session.run(feeds={x: i32(1)}, targets=[get_handle])
    name = session.new_name()
    with fails("DIVISION_BY_ZERO"):
        session.run([get_handle, keep(x, name), session.op("Div", x, x)], {x: i32(0)})
    assert (session.stats().handles, session.stats().memory_bytes) == (0, 0)
    with fails("HANDLE_NOT_MADE", "failed"):
        session.run(x, {x: pb.Handle(name=name)})


def test_feeding_a_handle_copies_nothing_and_reuses_the_plan(session):
    x = session.placeholder(np.float32)
    same = session.op("Identity", x)
    session.run(same, {x: np.float32(1)})
    large = session.upload(np.ones(1 << 20, np.float32))
    session.run(keep(same), {x: large})
    stats = session.stats()
    assert (stats.handles, stats.handle_bytes, stats.memory_bytes) == (2, 8 << 20, 4 << 20)
    assert (stats.plan_cache_misses, stats.plan_cache_hits) == (1, 1)


def test_a_handle_is_never_overwritten(session):
    x = session.placeholder(np.float32)
    values = np.arange(1000, dtype=np.float32)
    handle = session.upload(values)
    session.run(session.op("Neg", session.op("Reshape", x, i32([10, 100]))), {x: handle})
    np.testing.assert_array_equal(session.download(handle), values)


def test_keeping_a_small_view_pins_no_large_buffer(session):
    x = session.placeholder(np.float32)
    large = session.upload(np.arange(1 << 20, dtype=np.float32))
    small = session.run(keep(session.op("Slice", x, i32([5]), i32([2]))), {x: large})
    session.release(large)
    assert session.stats().memory_bytes < 100
    assert session.download(small).tolist() == [5, 6]


def test_releases_apply_whether_or_not_the_run_succeeds(session):
    x = session.placeholder(i32)
    holder = session.placeholder(object, [])
    a, b, c, d = (session.upload(i32(i)) for i in range(4))
    assert session.run(x, {x: b}, release=[b.name, "no such handle", b.name]) == 1
    through_graph = session.op("GetSessionTensor", holder, dtype=i32)
    assert session.run(through_graph, {holder: c.name}, release=[c.name]) == 2
    with fails("UNKNOWN_NODE"):
        session.run("nothing", release=[a.name])
    with fails("UNKNOWN_OP"):
        session.run(release=[d.name], graph={"nodes": [{"name": "n", "op": "Nonsense"}]})
    assert session.stats().handles == 0


def test_a_consumed_feed_is_released_only_on_success(session):
    x = session.placeholder(i32)
    handle = session.upload(i32(0))

    def consume(fetch):
        request = session.request([fetch], {x: handle})
        request.feeds[0].consume = True
        session.stub.Run(request)

    with fails("DIVISION_BY_ZERO"):
        consume(session.op("Div", x, x))
    assert session.stats().handles == 1
    consume(x)
    assert session.stats().handles == 0


def test_a_name_is_never_used_twice(session):
    one = session.constant(i32(1))
    used, released = session.new_name(), session.new_name()
    assert session.run(keep(one, used)).name == used
    session.release(pb.Handle(name=used), pb.Handle(name=released))
    for name in used, released:
        with fails("NAME_TAKEN", name):
            session.run(keep(one, name))
    for name in "mine", session.info.prefix + "-01", session.info.prefix + "9-1":
        with fails("BAD_REQUEST", "PREFIX-COUNTER"):
            session.run(keep(one, name))


@pytest.mark.parametrize("name", ["", "nonsense", "-", "x" * 100_000, "é" * 5000], ids=len)
def test_unknown_handles_are_named_as_such(session, name):
    x = session.placeholder(i32)
    with fails("UNKNOWN_HANDLE", f"feed '{x}'"):
        session.run(x, {x: pb.Handle(name=name)})


def test_a_handle_means_nothing_in_another_session_until_it_is_adopted(stub, session):
    x = session.placeholder(i32)
    session.upload(i32(1))
    with Session(stub) as other:
        theirs = other.upload(np.arange(1000, dtype=i32))
        with fails("UNKNOWN_HANDLE"):
            session.run(x, {x: theirs})
        before = stub.ListDevices(pb.ListDevicesRequest()).memory_bytes
        request = pb.AdoptHandleRequest(
            session_id=session.id, source_session_id=other.id, source_handle=theirs.name
        )
        ours = stub.AdoptHandle(request).handle
        assert stub.ListDevices(pb.ListDevicesRequest()).memory_bytes == before
    assert session.run(x, {x: ours}).tolist() == list(range(1000))


def test_handles_end_with_the_session_or_its_lease(stub):
    def daemon_bytes():
        return stub.ListDevices(pb.ListDevicesRequest()).memory_bytes

    before = daemon_bytes()
    with Session(stub) as closed:
        handle = closed.upload(np.zeros(1000))
        assert daemon_bytes() == before + 8000
    assert daemon_bytes() == before
    with fails("SESSION_CLOSED"):
        closed.download(handle)

    expiring = Session(stub, lease_ms=1000)
    handle = expiring.upload(np.zeros(1000))
    wait_until(lambda: daemon_bytes() == before)
    with fails("SESSION_EXPIRED", "lease"):
        expiring.download(handle)


def test_handles_are_listed_in_pages(session):
    one = session.constant(np.ones((2, 3), np.float32))
    made = session.run([keep(one)] * 10_500)
    listed, token = [], ""
    for _ in range(2):
        request = pb.ListHandlesRequest(session_id=session.id, page_token=token)
        page = session.stub.ListHandles(request)
        listed += page.handles
        token = page.next_page_token
    assert (listed, token) == (made, "")
    assert (list(made[0].shape), made[0].device) == ([2, 3], "cpu:0")


def test_a_name_is_used_up_however_early_its_run_fails(session):
    x = session.placeholder(i32)
    name = session.new_name()
    with fails("UNKNOWN_OP"):
        session.run(keep(x, name), graph=pb.Graph(nodes=[node("odd", "NoSuchOp")]))
    with fails("HANDLE_NOT_MADE"):
        session.run(x, {x: pb.Handle(name=name)})
    with fails("NAME_TAKEN"):
        session.run(keep(x, name), {x: i32(1)})
