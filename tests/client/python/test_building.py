"""Nodes, operators, constants and plain graphs."""

import grpc
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import graphd

MATRIX = np.arange(1, 13, dtype=np.float32).reshape(3, 4)


def test_the_documented_names(s):
    x = s.placeholder("float32", [None, 4])
    y = s.op("Tanh", x * 2 + s.constant(MATRIX))
    z = s.op("ConcatV2", x, y, 1, device="cpu:1")
    expected = np.tanh(MATRIX * 3)
    assert_allclose(s.run(y, {x: MATRIX}), expected, rtol=1e-6)
    h = s.run(graphd.keep(z), {x: s.upload(MATRIX)})
    assert (h.dtype, h.shape, h.device) == (np.float32, (3, 8), "cpu:1")
    assert_allclose(s.handle(str(h)).numpy(), np.hstack([MATRIX, expected]), rtol=1e-6)
    assert (s.stats().handles, s.stats().handle_bytes) == (1, 96)


@pytest.mark.parametrize(
    "expression",
    "x+2 2+x x-2 2-x x*2 2*x x/2 2/x x//2 7//x x%5 7%x x**2 2**x -x abs(-x) x<3 x<=3 x>3 3>=x "
    "(x>2)&(x<9) (x<2)|(x>9) ~(x>2) True&(x>2) x@m.T m.T@x m+x m[0,0]*x x+[1,2,3,4] "
    "x.astype('int8') x[1] x[-1] x[1:,::-1] x[...,None,-2] x[:,1:3] x[()] x[5:]".split(),
)
def test_operators_agree_with_numpy(s, expression):
    x = s.placeholder("float32", [3, 4])
    result = s.run(eval(expression, {"x": x, "m": MATRIX}), {x: MATRIX})
    assert_allclose(result, eval(expression, {"x": MATRIX, "m": MATRIX}), rtol=1e-6)


def test_subscripts_may_be_tensors(s):
    i = s.placeholder("int32", [])
    assert_array_equal(s.run(s.constant(MATRIX)[i, i:], {i: 1}), MATRIX[1, 1:])
    with pytest.raises(TypeError, match="GatherV2"):
        s.constant(MATRIX)[[0, 1]]


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float16", "bfloat16", "float64"])
def test_python_numbers_take_the_other_type(s, dtype):
    x = s.placeholder(dtype, [2])
    tensors = [3 * x + 1, s.op("Maximum", 4, x), s.op("ConcatV2", [7], x, 0)]
    tensors.append(s.op("SelectV2", [True, False], x, 0))
    results = s.run(tensors, {x: [2, 5]})
    assert [result.dtype.name for result in results] == [dtype] * 4
    assert [result.tolist() for result in results] == [[7, 16], [4, 5], [7, 2, 5], [2, 0]]


def test_python_numbers_lose_nothing(s):
    assert s.run(s.constant(0, "float64") + 0.1) == 0.1
    assert s.run(s.constant(0, "uint64") + (2**64 - 1)) == 2**64 - 1
    with pytest.raises(graphd.Error):
        s.run(s.constant(1) + 0.5)


def test_python_numbers_by_themselves(s):
    values = s.run([s.constant(v) for v in (1, 2**40, 1.5, True, [np.float64(1)])])
    assert [v.dtype.name for v in values] == ["int32", "int64", "float32", "bool", "float64"]
    assert s.run(s.op("Range", 0, 1, 0.5)).tolist() == [0, 0.5]
    assert s.run(s.op("Reshape", [3], [])) == 3


def test_attributes(s):
    x = s.constant(MATRIX)
    assert s.run(s.op("Sum", x, [0], keep_dims=True)).shape == (1, 4)
    assert s.run(s.op("Cast", x, DstT=np.int16)).dtype == np.int16
    assert s.run(s.op("LeakyRelu", -x, alpha=np.float32(0.5)))[0, 0] == -0.5
    assert s.run(s.op("Squeeze", x[None], squeeze_dims=np.array([0]))).shape == (3, 4)
    assert s.op("EnsureShape", s.placeholder("int8"), shape=[None, 2]).shape == (None, 2)
    with pytest.raises(graphd.Error, match="alpha.*test_building.py"):
        s.run(s.op("LeakyRelu", x, alpha=object()))


def test_ops_with_several_outputs(s):
    top = s.op("TopKV2", MATRIX[0], 2)
    values, indices = top
    assert [a.tolist() for a in s.run(top)] == [[4, 3], [3, 2]]
    assert [a.tolist() for a in s.run([values, indices, top[1]])] == [[4, 3], [3, 2], [3, 2]]
    assert_array_equal(s.run(s.op("Unpack", MATRIX, num=3)[2]), MATRIX[2])
    assert s.run(s.op("NoOp")) is None


def test_a_rejected_node_spoils_only_its_dependents(s):
    x = s.placeholder("float32", [2])
    before = x + 1
    bad = before + np.zeros(3, np.float32)
    for _ in range(2):
        with pytest.raises(graphd.Error, match=r"made at .*test_building.py:\d+") as caught:
            s.run([before, bad * 2], {x: [1, 2]})
        assert caught.value.code == grpc.StatusCode.INVALID_ARGUMENT
        assert (caught.value.reason, caught.value.node) == ("SHAPE_MISMATCH", bad.name)
    with pytest.raises(graphd.Error, match="Tanhh"):
        s.run(s.op("Tanhh", x))
    assert s.run(before * 2, {x: [1, 2]}).tolist() == [4, 6]


def test_a_constant_is_a_copy_and_is_stored_once(s):
    array = np.ones(1 << 20, np.float32)
    first = s.constant(array)
    array[0] = 2
    assert s.run(first[0]) == 1
    before = s.stats()
    assert s.run(s.constant(np.ones(1 << 20, np.float32))[0]) == 1
    after = s.stats()
    assert after.bytes_sent - before.bytes_sent < 2000
    assert after.memory_bytes - before.memory_bytes < 2000
    assert after.handles == 0
    assert s.run(s.constant(array)[0]) == 2


def test_a_constant_from_a_handle_outlives_it(s):
    tensor = s.constant(s.upload(MATRIX))
    assert_array_equal(s.run(tensor), MATRIX)
    assert s.stats().handles == 0
    assert_array_equal(s.run(tensor + 1), MATRIX + 1)


def test_names(s):
    first, second = (s.placeholder("int32", name="x") for _ in range(2))
    assert (first.name, second.name) == ("x", "x_1")
    s.op("Sub", first, second, name="difference")
    assert s.run("difference:0", {"x": 5, "x_1": 3}) == 2


def test_a_graph_runs_in_several_sessions(daemon):
    graph = graphd.Graph()
    x = graph.placeholder("float32", [])
    total = graph.variable(0.0)
    add = total.assign_add(x * graph.constant(np.full(1 << 20, 2, np.float32))[5])
    _, index = graph.op("TopKV2", MATRIX[0], 1, outputs=2)
    with graphd.Session(daemon.address) as a, graphd.Session(daemon.address) as b:
        for session, value in (a, 1), (b, 10):
            session.run(total.initializer)
            session.run(add, {x: value})
        assert (a.run(total), b.run(total + b.constant(1.0))) == (2, 21)
        assert a.describe(index) == (np.int32, (1,))
        with pytest.raises(graphd.Error, match="another Session"):
            a.run(x + b.constant(1.0), {x: 1})


def test_a_long_chain(s):
    y = x = s.placeholder("int32", [])
    for _ in range(25_000):
        y = y + 1
    assert s.run(y, {x: 0}) == 25_000


def test_reprs(s):
    x = s.placeholder("float32", [None, 3], name="x")
    assert repr(x) == "<graphd.Output x float32[?, 3]>"
    assert "bool[?, 3]" in repr(x > 0)
    assert "(float32[?, 1], int32[?, 1])" in repr(s.op("TopKV2", x, 1))
    assert "unusable" in repr(x + np.int8(1))
    assert "float32[3, 4] on cpu:0" in repr(s.upload(MATRIX))
    assert repr(s.variable(1, name="v")) == "<graphd.Variable v int32[]>"
    assert s.target in repr(s) and s.id not in repr(s)


def test_slips_get_advice(s):
    x = s.placeholder("float32")
    with pytest.raises(TypeError, match="cond"):
        bool(x > 0)
    with pytest.raises(TypeError, match="flat"):
        s.op("ConcatV2", [x, x], 0)
    with pytest.raises(TypeError, match="feed a Handle"):
        x + s.upload(MATRIX)
    with pytest.raises(graphd.Error, match="complex64"):
        s.placeholder("complex64")
