"""Variables, functions, branches and loops."""

import numpy as np
import pytest

import graphd


def test_variables(s):
    v = s.variable([1, 2], "float64", [None])
    assert s.run(v.assign_add([1, 1])) is None
    assert (s.run(v).tolist(), s.run(v * 2).dtype) == ([2, 3], np.float64)
    snapshot = s.run(graphd.keep(v))
    grow = v.assign(s.op("ConcatV2", v, [9], 0))
    assert s.run(v.read(after=[grow])).tolist() == [2, 3, 9]
    s.run(targets=v.assign_sub(v))
    assert (s.run(v).tolist(), snapshot.numpy().tolist()) == ([0, 0, 0], [2, 3])
    assert s.run(s.variable(snapshot)).tolist() == [2, 3]


def test_a_function_is_called_with_its_outer_tensors(s):
    scale = s.placeholder("float32", [])
    f = s.function(lambda a, b: (a * scale + b, a - b), s.placeholder("float32"), 0.0)
    first, second = f(s.constant([1.0, 2.0]), 1.0)
    assert [r.tolist() for r in s.run([first, second], {scale: 10})] == [[11, 21], [0, 1]]
    with pytest.raises(graphd.Error, match="outer"):
        s.op("Call", 1.0, 1.0, f=f)


def test_functions_as_attributes(s):
    below, double = s.function(lambda n: n < 100, 0), s.function(lambda n: n * 2, 0)
    assert s.run(s.op("While", 1, cond=below, body=double)[0]) == 128


def test_only_one_branch_runs(s):
    x = s.placeholder("int32", [])
    count = s.variable(0)

    def zero():
        count.assign_add(1)
        return -1

    y = s.cond(x > 0, lambda: 12 // x, zero)
    assert [s.run(y, {x: 4}), s.run(count), s.run(y, {x: 0}), s.run(count)] == [3, 0, -1, 1]


def collatz(graph, start):
    def step(n, path):
        n = graph.cond(n % 2 > 0, lambda: 3 * n + 1, lambda: n // 2)
        return n, graph.op("ConcatV2", path, n[None], 0)

    return graph.while_loop(lambda n, path: n > 1, step, [start + 0, start[None]])[1]


@pytest.mark.parametrize("plain", [False, True])
def test_a_branch_in_a_loop_whose_value_grows(s, plain):
    graph = graphd.Graph() if plain else s
    start = graph.placeholder("int64", [])
    assert s.run(collatz(graph, start), {start: 6}).tolist() == [6, 3, 10, 5, 16, 8, 4, 2, 1]


def test_nested_loops_see_outer_tensors_and_large_constants(s):
    table = np.arange(1 << 20, dtype=np.int32)
    n = s.placeholder("int32", [])
    assert s.run(s.constant(table)[3]) == 3

    def row(i, total):
        add = lambda j, total: (j + 1, total + s.constant(table)[i * n + j])  # noqa: E731
        return i + 1, s.while_loop(lambda j, total: j < n, add, [0, total])[1]

    assert s.run(s.while_loop(lambda i, total: i < n, row, [0, 0]), {n: 5}) == (5, 300)


def test_a_loop_reads_a_variable_anew_and_after_outer_nodes(s):
    v = s.variable(0)
    reset = v.assign(3)

    def body(turns):
        v.assign_add(v, after=[reset])
        return turns + 1

    assert s.run(s.while_loop(lambda turns: v < 40, body, 0)) == 4


def test_numbers_that_a_loop_returns_take_its_types(s):
    start = [s.constant(0, "int64"), s.constant(0, "float64")]
    assert s.run(s.while_loop(lambda i, x: i < 1, lambda i, x: (1, 0.1), start)) == (1, 0.1)


def test_a_bad_body_spoils_only_its_loop(s):
    with pytest.raises(graphd.Error, match="return 2 values, got 1"):
        s.while_loop(lambda a, b: a < b, lambda a, b: a, [0, 1])
    with pytest.raises(graphd.Error, match="test_functions.py"):
        s.run(s.while_loop(lambda a: a < 3, lambda a: a + np.int8(1), 0))
    assert s.run(s.while_loop(lambda a: a < 3, lambda a: a + 1, 0)) == 3
