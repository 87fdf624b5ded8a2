"""Partial runs and pipelines."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import graphd
from tests.support.waiting import wait_until


def test_a_partial_run(s):
    x, w = s.placeholder("float32"), s.placeholder("float32", name="w")
    y = x + 1
    z = y * w
    large = np.ones(2 << 20, np.float32)
    with s.partial_run([y, z], [x, w]) as p:
        h = p.run(graphd.keep(y), {x: large})
        with pytest.raises(graphd.Error, match="'w'"):
            p.run(z)
        assert_array_equal(p.run(z, {w: h}), 4 * large)


def test_what_is_left_of_a_partial_run_is_aborted(s):
    x = s.placeholder("int32")
    with s.partial_run(x + 1, x) as p:
        p.run(feeds={x: 1})
        assert s.stats().partial_runs == 1
    assert s.stats().partial_runs == 0
    s.partial_run(x + 1, x)
    wait_until(lambda: s.stats().partial_runs == 0)


def test_dependent_runs(s):
    x = s.placeholder("int32")
    step, h = graphd.keep(x + 1), 0
    with s.pipeline() as p:
        for _ in range(1000):
            h = p.run(step, {x: h})
        assert s.run(x, {x: h}) == p.run(x, {x: h}) == 1000
    assert h.shape == ()
    wait_until(lambda: s.stats().handles == 1)


def test_futures_have_handles_at_once_and_values_later(s):
    x = s.placeholder("int32")
    large = np.arange(2 << 20, dtype=np.int32)
    with s.pipeline() as p:
        first = p.submit({"value": x + 1, "state": graphd.keep(x * 2)}, {x: large})
        second = p.submit(x[3], {x: first.handles["state"]})
    assert second.done() and second.result() == second.result() == 6
    assert_array_equal(first.result()["value"], large + 1)
    assert s.stats().handles == 1


def test_runs_go_in_order(s):
    v = s.variable(0)
    x = s.placeholder("int32", [])
    append = v.assign(v * 10 + x)
    with s.pipeline() as p:
        for digit in range(1, 8):
            p.submit(append, {x: digit})
    assert s.run(v) == 1234567


def test_a_failure_reaches_its_dependents_and_is_told_once(s):
    x = s.placeholder("int32")
    invert = graphd.keep(12 // x)
    with s.pipeline() as p:
        h = p.run(invert, {x: p.run(invert, {x: 0})})
        assert p.run(x, {x: 5}) == 5
        with pytest.raises(graphd.Error) as caught:
            h.numpy()
        assert caught.value.reason == "DIVISION_BY_ZERO"
    with pytest.raises(graphd.Error, match="zero"), s.pipeline() as p:
        p.run(invert, {x: 0})


def test_a_timeout_and_an_exception(s, endless):
    with pytest.raises(ZeroDivisionError), s.pipeline() as p:
        with pytest.raises(graphd.Error, match="deadline"):
            p.run(endless, timeout=0.02)
        future = p.submit(endless)
        raise ZeroDivisionError
    with pytest.raises(graphd.Error, match="cancelled"):
        future.result()
