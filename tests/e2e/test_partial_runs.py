import numpy as np
import pytest

from tests.support.raw_client import PartialRun, fails, keep, node

i32 = np.int32


@pytest.fixture
def graph(session):
    for name in "abc":
        session.placeholder(i32, name=name)
    session.op("AddV2", "a", "b", name="sum")
    session.op("Div", "sum", "c", name="quotient")


@pytest.fixture
def run(session, graph):
    return PartialRun(session, ["sum", "quotient"], ["a", "b", "c"])


def test_each_node_runs_once_with_handles_in_and_out(session, run):
    assert run.step(feeds={"a": session.upload(i32(10))}) == []
    (kept,) = run.step([keep("sum")], {"b": i32(2)})
    assert not run.reply.finished
    assert run.step(["quotient"], {"c": kept}, trace=True) == [1]
    assert [event.node for event in run.reply.trace.events] == ["quotient"]
    assert run.reply.finished
    assert (session.stats().nodes_executed, session.stats().partial_runs) == (2, 0)
    with fails("UNKNOWN_PARTIAL_RUN", "over"):
        run.step()


def test_a_refused_step_leaves_the_run_as_it_was(run):
    with fails("MISSING_FEED", "'b', 'c'"):
        run.step(["quotient"], {"a": i32(1)})
    with fails("TYPE_MISMATCH"):
        run.step(feeds={"a": i32(1), "b": np.float32(1)})
    with fails("BAD_REQUEST", "fetch 'a' was not specified"):
        run.step(["a"])
    assert run.step(["sum"], {"a": i32(4), "b:0": i32(2)}) == [6]
    with fails("BAD_REQUEST", "already been fed"):
        run.step(feeds={"a": i32(1)})
    with fails("BAD_REQUEST", "already been fetched"):
        run.step(["sum"])
    assert run.step(["quotient"], {"c": i32(3)}) == [2]


def test_a_failing_node_ends_the_run(session, run):
    with fails("DIVISION_BY_ZERO"):
        run.step(["quotient"], dict.fromkeys("abc", i32(0)))
    assert (session.stats().partial_runs, session.stats().memory_bytes) == (0, 0)


def test_values_are_freed_when_nothing_needs_them_and_on_abort(session, run):
    run.step(["sum"], {"a": np.ones(1000, i32), "b": np.ones(1000, i32)})
    assert session.stats().memory_bytes == 4000
    run.abort()
    run.abort()
    assert (session.stats().partial_runs, session.stats().memory_bytes) == (0, 0)


def test_many_are_open_at_once(session, graph):
    runs = [PartialRun(session, ["sum"], ["a", "b"]) for _ in range(300)]
    for i, run in enumerate(runs):
        run.step(feeds={"a": i32(i)})
    assert [run.step(["sum"], {"b": i32(1)})[0] for run in runs] == list(range(1, 301))
    assert session.stats().cached_plans == 1


def test_targets_run_when_asked_or_at_the_end(session, graph):
    variable = session.op("VarHandleOp", dtype=i32, shape=[])
    read = session.op("ReadVariableOp", variable, dtype=i32)
    asked = session.op("AssignVariableOp", variable, "a")
    unasked = session.op("AssignAddVariableOp", variable, "b")
    run = PartialRun(session, ["sum"], ["a", "b"], [asked, unasked])
    run.step(feeds={"a": i32(1), "b": i32(10)}, targets=[asked])
    assert session.run(read) == 1
    run.step(["sum"])
    assert session.run(read) == 11


def test_a_tensor_kept_in_one_step_can_have_its_handle_fetched_in_the_next(session, graph):
    handle = session.op("GetSessionHandle", "a")
    size = session.op("Size", handle)
    run = PartialRun(session, [size, handle], ["a"])
    run.step([size], {"a": i32(3)})
    assert session.stats().handles == 0
    (name,) = run.step([handle])
    assert session.run(session.op("GetSessionTensor", name, dtype=i32)) == 3


def test_many_targets_wait_for_one_feed(session):
    session.placeholder(i32, name="n0")
    session.placeholder(i32, name="other")
    chain = [node(f"n{i + 1}", "Neg", f"n{i}") for i in range(50_000)]
    session.extend(chain, omit_types=True)
    run = PartialRun(session, ["other"], ["n0", "other"], [link.name for link in chain])
    run.step(["other"], {"other": i32(1)})
    assert session.stats().nodes_executed == 0
    run.step(feeds={"n0": i32(1)})
    assert session.stats().nodes_executed == len(chain)


def test_a_fetch_that_does_not_fit_in_memory_ends_the_run(session):
    x = session.placeholder(i32)
    huge = session.op("BroadcastTo", x, np.int64([1 << 40]))
    run = PartialRun(session, [huge, x], [x])
    with fails("OUT_OF_MEMORY"):
        run.step([huge], {x: i32(1)})
    assert session.stats().partial_runs == 0
