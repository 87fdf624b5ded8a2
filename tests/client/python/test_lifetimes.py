"""How sessions, calls and processes end."""

import gc
import os
import signal
import threading
import time

import grpc
import pytest

import graphd
from tests.support.daemon import Daemon
from tests.support.protocol import pb
from tests.support.waiting import wait_until


def has_ended(stub, session_id):
    try:
        stub.DescribeSession(pb.DescribeSessionRequest(session_id=session_id))
    except grpc.RpcError as error:
        return error.code() == grpc.StatusCode.NOT_FOUND
    return False


def test_closing(s, stub):
    h = s.upload(1)
    s.close()
    s.close()
    assert has_ended(stub, s.id) and "closed" in repr(s)
    for use in h.numpy, s.stats, lambda: s.run(s.constant(1)), lambda: s.upload(1), s.pipeline:
        with pytest.raises(graphd.Error, match="closed"):
            use()


def test_closing_stops_the_runs_of_other_threads(s, endless):
    threading.Timer(0.1, s.close).start()
    with pytest.raises(graphd.Error):
        s.run(endless)


def test_a_dropped_session_is_closed_once_its_handles_are_gone(daemon, stub):
    h = graphd.Session(daemon.address).upload(3)
    session_id = h.session.id
    gc.collect()
    assert h.numpy() == 3
    del h
    gc.collect()
    wait_until(lambda: has_ended(stub, session_id))


def test_a_named_session_outlives_its_clients(daemon, stub):
    with graphd.Session(daemon.address, name="python") as first:
        name = first.upload(5).disown()
        unwanted = first.upload(6)
    second = graphd.Session(daemon.address, name="python")
    assert (second.handle(name).numpy(), second.stats().handles) == (5, 1)
    assert "graphd.Handle" in repr(unwanted)
    second.close_for_all()
    assert has_ended(stub, first.id)


def test_the_lease_is_renewed(daemon):
    with graphd.Session(daemon.address, lease=1) as s:
        h = s.upload(1)
        time.sleep(1.5)
        assert h.numpy() == 1


def test_a_daemon_that_has_gone():
    with Daemon() as daemon:
        s = graphd.Session(daemon.address, retry_for=0.1)
        x = s.constant(1) + 1
    for use in lambda: s.run(x), lambda: graphd.Session(daemon.address):
        with pytest.raises(graphd.Error, match=daemon.address) as caught:
            use()
        assert caught.value.code == grpc.StatusCode.UNAVAILABLE
    s.close()


def test_a_timeout_stops_the_run(s, endless):
    with pytest.raises(graphd.Error) as caught:
        s.run(endless, timeout=0.05)
    assert caught.value.code == grpc.StatusCode.DEADLINE_EXCEEDED
    assert s.run(s.constant(1)) == 1


@pytest.mark.parametrize("pipelined", [False, True])
def test_ctrl_c_cancels_the_run(s, endless, pipelined):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    runner = s.pipeline() if pipelined else s
    turns = s.variable(0)
    counting = s.while_loop(lambda go: go, lambda go: (turns.assign_add(1), go)[1], True)

    def interrupt():
        wait_until(lambda: s.run(turns) > 0)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        runner.run([counting, graphd.keep(s.constant(1))])
    wait_until(lambda: runner.run(turns) == (time.sleep(0.05), runner.run(turns))[1])
    assert s.stats().handles == 0


@pytest.mark.parametrize("arrived", [False, True])
def test_ctrl_c_while_nodes_are_sent(s, monkeypatch, arrived):
    y = s.op("Neg", s.constant(1))
    call = s._link.connection.call

    def interrupted(*arguments):
        if arrived:
            call(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(s._link.connection, "call", interrupted)
        s.run(y)
    assert s.run(y - 1) == -2


@pytest.mark.parametrize("ending", ["s.close()", "pass", "os._exit(0)"])
def test_a_private_daemon_ends_with_its_process(python, ending):
    program = f"""
        import os, graphd
        s = graphd.Session()
        print(s.target, s.run(s.constant(6) * 7), flush=True)
        {ending}
    """
    target, answer = python(program)
    assert answer == "42"
    wait_until(lambda: not os.path.exists(target.removeprefix("unix:")))


def test_the_target_may_come_from_the_environment(daemon, monkeypatch):
    monkeypatch.setenv("GRAPHD_TARGET", daemon.address)
    with graphd.Session() as s:
        assert s.target == daemon.address


def test_exit_is_quiet_and_closes_the_session(daemon, stub, python):
    program = """
        import sys, graphd
        s = graphd.Session(sys.argv[1])
        x = s.placeholder("int32")
        h, partial, pipeline = s.upload(1), s.partial_run(x + 1, x), s.pipeline()
        pending = pipeline.submit(s.while_loop(lambda go: go, lambda go: go, True))
        print(s.id)
    """
    (session_id,) = python(program, daemon.address)
    assert has_ended(stub, session_id)


def test_a_forked_child_attaches_and_disturbs_nothing(python):
    program = """
        import os, sys, warnings, graphd
        warnings.filterwarnings("ignore", ".*fork")
        s = graphd.Session()
        h = s.upload(4)
        if os.fork() == 0:
            try:
                h.numpy()
            except graphd.Error as error:
                print(error.reason)
            child = graphd.Session.attach(s.target, s.id)
            print(child.run(child.constant(child.handle(str(h))) + 1))
            del h
            sys.exit()
        print(os.wait()[1], s.run(s.constant(h) + 2))
    """
    assert python(program) == ["FORKED", "5", "0", "6"]
