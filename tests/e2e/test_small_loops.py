"""Loops over small tensors run on registers, with the results and errors of the plain loop."""

import grpc
import numpy as np
import pytest

import graphd
from tests.support.functions import function
from tests.support.raw_client import node


@pytest.fixture
def both_ways(daemon):
    """Returns the results of `build(session, x)`, which are the same without the pass."""

    def run(build, value, compiled=True):
        results, counts = [], []
        for passes in [], ["small_loop"]:
            with graphd.Session(daemon.address, disabled_passes=passes) as s:
                x = s.placeholder(value.dtype, None if value.ndim else [])
                results.append(s.run(list(build(s, x)), {x: value}))
                counts.append(s.stats().nodes_executed)
        for fast, plain in zip(*results, strict=True):
            np.testing.assert_array_equal(fast, plain, strict=True)
        assert (counts[0] < counts[1]) == compiled
        return results[0]

    return run


def test_values_may_change_places(both_ways):
    def fibonacci(s, n):
        zero, one = s.constant(np.int64(0)), s.constant(np.int64(1))
        return s.while_loop(lambda n, *_: n > 0, lambda n, a, b: (n - 1, b, a + b), (n, zero, one))

    assert both_ways(fibonacci, np.int32(90))[1] == 2880067194370816120


def test_branches_and_inner_loops(both_ways):
    def longest_collatz_run(s, limit):
        def step(n, count):
            return s.cond(s.op("Equal", n % 2, 0), lambda: n // 2, lambda: 3 * n + 1), count + 1

        def consider(n, longest):
            _, count = s.while_loop(lambda n, _: n > 1, step, (n, n * 0))
            return n + 1, s.op("Maximum", longest, count)

        return s.while_loop(lambda n, _: n < limit, consider, (s.constant(1), s.constant(0)))

    assert both_ways(longest_collatz_run, np.int32(100))[1] == 118


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("start", [0.3, -0.0, np.inf, np.nan])
def test_floats_have_the_same_bits(both_ways, dtype, start):
    def iterate(s, x):
        def step(i, x):
            return i + 1, s.op("Tanh", x) * 3 - s.op("Sqrt", i.astype(dtype)) / (x * x + 1)

        return s.while_loop(lambda i, _: i < 50, step, (s.constant(0), x))

    both_ways(iterate, dtype(start))


def test_vectors_matrices_and_other_kernels(both_ways):
    table = np.random.default_rng(0).standard_normal((5000, 3), np.float32)
    start = np.float32([[1, 2, 3], [np.inf, 0, 1]])

    def iterate(s, scale):
        rows, turn = s.constant(table), s.constant(table[:3])

        def step(i, x, other):
            moved = s.op("Tanh", x @ turn) * scale + s.op("GatherV2", rows, i, 0)
            return (
                i + 1,
                other[::-1],
                moved / (1 + s.op("Max", s.op("Abs", moved), [1], keep_dims=True)),
            )

        first = s.constant(start)
        return (
            *s.while_loop(lambda i, *_: i < 40, step, (s.constant(0), first, first * scale)),
            first,
        )

    np.testing.assert_array_equal(both_ways(iterate, np.float32(0.5))[-1], start)


def test_a_value_whose_shape_changes_takes_the_plain_loop(both_ways):
    def grow(s, x):
        def step(i, row):
            return i + 1, s.op("ConcatV2", row, row * x, 0)

        return s.while_loop(lambda i, _: i < 3, step, (s.constant(0), s.constant(np.float32([1]))))

    assert both_ways(grow, np.float32(2), compiled=False)[1].tolist() == [1, 2, 2, 4, 2, 4, 4, 8]


def test_a_value_that_turns_out_to_be_a_vector_takes_the_plain_loop(both_ways):
    def double(s, x):
        return s.while_loop(lambda i, _: i < 3, lambda i, x: (i + 1, x + x), (s.constant(0), x))

    assert both_ways(double, np.float32([1, 2]), compiled=False)[1].tolist() == [8, 16]


def test_an_error_names_its_node(session):
    one = node("one", "Const", value=np.int32(1))
    body = [one, node("less", "Sub", "i", "one"), node("share", "Div", "q", "less")]
    carried = {"i": np.int32, "q": np.int32}
    always = function("always", carried, [node("go", "Const", value=np.True_)], ["go"])
    session.extend(functions=[always, function("step", carried, body, ["less", "share"])])
    loop = session.op("While", np.int32(5), np.int32(7), cond="always", body="step")
    with pytest.raises(grpc.RpcError, match="'share'.*zero"):
        session.run(loop)
