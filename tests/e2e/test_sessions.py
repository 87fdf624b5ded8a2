import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

from tests.support.functions import add_endless_loop
from tests.support.protocol import pb
from tests.support.raw_client import Session, fails, keep, node
from tests.support.waiting import wait_until

i32 = np.int32


def start_endless_run(session, **options):
    """Returns its future once it is under way, which its feed's memory shows."""
    ballast = session.placeholder(i32)
    request = session.request([add_endless_loop(session), ballast], {ballast: np.zeros(1000, i32)})
    future = session.stub.Run.future(request, **options)
    wait_until(lambda: session.stats().memory_bytes >= 4000 or future.done())
    return future


def test_a_long_run_holds_up_nothing_and_stops_when_cancelled(session):
    future = start_endless_run(session)
    assert session.run(session.op("Neg", i32(1))) == -1
    assert not future.done()
    future.cancel()
    wait_until(lambda: session.stats().steps == 2)
    assert session.stats().memory_bytes < 100


def test_a_deadline_stops_the_work(session):
    assert start_endless_run(session, timeout=0.5).code() == grpc.StatusCode.DEADLINE_EXCEEDED
    wait_until(lambda: session.stats().steps == 1)


def test_a_deadline_stops_one_long_kernel(session):
    ones = session.op("BroadcastTo", session.placeholder(np.float32, name="x"), i32([8192, 8192]))
    batch = session.op("BroadcastTo", ones, i32([1, 8192, 8192]))
    product = session.op("BatchMatMulV2", batch, batch)
    with pytest.raises(grpc.RpcError):
        session.run(keep(product), {"x": np.float32(1)}, timeout=0.3)
    wait_until(lambda: session.stats().steps == 1)
    assert session.stats().handles == 0


def test_closing_cancels_running_work(session):
    future = start_endless_run(session)
    session.close()
    with fails("CANCELLED"):
        future.result(timeout=60)


def test_running_work_and_calls_hold_off_expiry(stub):
    with Session(stub, lease_ms=1000) as session:
        future = start_endless_run(session)
        time.sleep(1.3)
        future.cancel()
        for _ in range(13):
            time.sleep(0.1)
            stub.KeepAlive(pb.KeepAliveRequest(session_id=session.id))
        assert session.run(session.constant(i32(1))) == 1


def test_many_clients_extend_and_run_at_once(stub, session):
    def count_up(client):
        with Session(stub) as own:
            for s in own, Session(stub, session_id=session.id):
                x = s.placeholder(i32, name=s.new_name())
                step = s.constant(i32(client), name=s.new_name())
                value = i32(0)
                for _ in range(40):
                    value = s.run(keep(s.op("AddV2", x, step, name=s.new_name())), {x: value})
                yield s.download(value)

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda client: list(count_up(client)), range(8)))
    assert results == [[40 * client] * 2 for client in range(8)]


def test_attaching_by_id_or_name_gives_a_new_prefix(stub):
    with Session(stub, name="shared") as first:
        handle = first.upload(i32(3))
        others = [Session(stub, name="shared"), Session(stub, session_id=first.id)]
        assert [s.download(handle) for s in others] == [3, 3]
        assert [s.info.created for s in (first, *others)] == [True, False, False]
        assert len({s.info.prefix for s in (first, *others)}) == 3
        assert first.info.lease_ms == 0
    with Session(stub, name="shared") as again:
        assert again.info.created
    with fails("UNKNOWN_SESSION"):
        Session(stub, session_id="guess")


def test_a_bad_request_opens_no_session(stub):
    before = len(stub.ListSessions(pb.ListSessionsRequest()).sessions)
    with fails("UNKNOWN_OP"):
        Session(stub, graph={"nodes": [node("n", "Nonsense")]})
    with fails("BAD_REQUEST", "lease_ms"):
        Session(stub, lease_ms=2**62)
    with fails("BAD_REQUEST", "no pass 'fast'", "fold"):
        Session(stub, disabled_passes=["fast"])
    assert len(stub.ListSessions(pb.ListSessionsRequest()).sessions) == before


def test_listings_show_labels_and_never_ids(stub, session):
    session.op("Neg", session.placeholder(i32, [2], name="x"), name="y", device="cpu:1")
    listing = stub.ListSessions(pb.ListSessionsRequest())
    (ours,) = [s for s in listing.sessions if s.label == session.info.label]
    assert (ours.stats.nodes, ours.lease_ms) == (2, 24 * 3600 * 1000)
    assert session.id.encode() not in listing.SerializeToString()
    request = pb.DescribeSessionRequest(session_id=session.id, first_node=1, node_count=5)
    (y,) = stub.DescribeSession(request).nodes
    assert (y.name, y.op, y.inputs, y.device) == ("y", "Neg", ["x"], "cpu:1")


def test_a_request_with_an_id_takes_effect_once(session):
    variable = session.op("VarHandleOp", dtype=i32, shape=[])
    session.run(targets=[session.op("AssignVariableOp", variable, i32(0))])
    bump = session.op("AssignAddVariableOp", variable, i32(1))
    count = session.op("ReadVariableOp", variable, dtype=i32, after=[bump])
    first = session.new_name()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: session.run(count, request_id=first), range(8))) == [1] * 8

    failed, extension = session.new_name(), session.new_name()
    for _ in range(2):
        with fails("UNKNOWN_NODE"):
            session.run("later", request_id=failed)
        session.extend([node("later", "Const", value=i32(1))], request_id=extension)

    calls = [{"run": session.request(request_id=session.new_name())} for _ in range(16_384)]
    list(session.stub.Stream(iter([pb.StreamRequest(calls=calls)])))
    with fails("ANSWER_DROPPED"):
        session.run(count, request_id=first)
    assert session.run(count) == 2
