"""A request whose caller has gone can wait for its repeat."""

import grpc
import pytest

from tests.support.arrays import i32
from tests.support.functions import add_endless_loop
from tests.support.protocol import pb
from tests.support.raw_client import fails
from tests.support.restarts import Counter
from tests.support.waiting import wait_until


def start(session, request):
    """Returns once the request's plan is made, and it runs."""
    plans = session.stats().cached_plans
    call = session.stub.Run.future(request)
    wait_until(lambda: session.stats().cached_plans > plans)
    return call


def cancel(session, *ids):
    session.stub.CancelRequests(pb.CancelRequestsRequest(session_id=session.id, request_ids=ids))


def test_a_repeat_finds_the_work_still_going(session):
    endless = add_endless_loop(session)
    request = session.request([endless], request_id=session.new_name(), retry={"linger_ms": 60_000})
    start(session, request).cancel()
    with pytest.raises(grpc.RpcError) as waited:
        session.stub.Run(request, timeout=0.3)
    assert waited.value.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    assert session.stats().steps == 0
    cancel(session, request.request_id)
    with fails("CANCELLED"):
        session.stub.Run(request)
    assert session.stats().steps == 1


@pytest.mark.parametrize("linger_ms", [0, 50])
def test_without_a_repeat_the_work_stops(session, linger_ms):
    fields = {"request_id": session.new_name(), "retry": {"linger_ms": linger_ms}}
    start(session, session.request([add_endless_loop(session)], **fields)).cancel()
    wait_until(lambda: session.stats().steps == 1)


def test_a_request_that_was_cancelled_before_it_came_does_nothing(session):
    counter, request = Counter(session, i32(0)), session.new_name()
    cancel(session, request, "not a name")
    with fails("CANCELLED"):
        counter.add(i32(1), request_id=request)
    assert counter.read() == 0


def test_a_client_lets_go_of_its_own_answers_alone(session):
    other = type(session)(session.stub, session_id=session.id)
    counter = Counter(session, i32(0))
    mine, theirs, last = session.new_name(), other.new_name(), session.new_name()
    assert [counter.add(i32(1), request_id=name) for name in (mine, theirs)] == [1, 2]
    for _ in range(2):
        assert counter.add(i32(1), request_id=last, retry={"answered_below": 1 << 60}) == 3
    assert counter.add(i32(1), request_id=theirs) == 2
    with fails("ANSWER_DROPPED"):
        counter.add(i32(1), request_id=mine)
