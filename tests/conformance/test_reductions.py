import itertools

import numpy as np
import pytest

from tests.support.arrays import FLOATS, NUMBERS, i32, operand
from tests.support.raw_client import fails

REDUCTIONS = {
    **dict.fromkeys(["Sum", "Mean", "Prod", "Max", "Min"], NUMBERS),
    **dict.fromkeys(["All", "Any"], ["bool"]),
}


def with_ties(dtype, shape, seed=0):
    values = operand(dtype, (30,), seed)
    return np.random.default_rng(seed).choice(values, shape)


@pytest.mark.parametrize("op", REDUCTIONS)
def test_reduction_on_every_type(check_op, op):
    for seed, dtype in enumerate(REDUCTIONS[op]):
        check_op(op, operand(dtype, (19, 3), seed, 0.5, 1.5), np.int64(-1))
        check_op(op, operand(dtype, (0, 3)), i32([0]))


@pytest.mark.parametrize("op", REDUCTIONS)
def test_reduction_over_every_set_of_axes(check_op, op):
    x = operand("bool" if op in ("All", "Any") else "float64", (3, 1, 19, 5), low=0.5, high=1.5)
    for count in range(x.ndim + 1):
        for axes in itertools.combinations([3, -4, 1, -2], count):
            check_op(op, x, i32(axes), keep_dims=sum(axes) % 2 == 0)
    check_op(op, x[0, 0, 0, 0], i32([]))
    check_op(op, x[:0], i32([2]))


@pytest.mark.parametrize("op", ["Sum", "Max", "Min"])
def test_nan_reaches_the_result(check_op, op):
    x = operand("float32", (5, 37))
    x[1, 0] = x[3, 36] = np.nan
    for axis in (0, 1):
        check_op(op, x, i32([axis]), expected=getattr(np, op.lower())(x, axis))


@pytest.mark.parametrize("op", ["ArgMax", "ArgMin"])
def test_position_of_an_extreme(check_op, op):
    for seed, dtype in enumerate([*NUMBERS, "bool"]):
        check_op(op, with_ties(dtype, (3, 41, 19), seed), np.int32(seed % 6 - 3))
    check_op(op, with_ties("float32", (9001,)), np.int64(0), output_type=np.dtype("int32"))
    check_op(op, np.ones((0, 3)), np.int32(1))
    check_op(op, np.array([[np.nan, 1, 2], [1, np.nan, 0], [np.nan] * 3]), np.int32(1))


def test_cumsum(check_op):
    for seed, dtype in enumerate(NUMBERS):
        check_op("Cumsum", operand(dtype, (3, 19), seed, 0, 1), np.int32(0))
    x = operand("float64", (4, 1, 19, 3))
    for axis, exclusive, reverse in itertools.product(range(-4, 0), [False, True], [False, True]):
        check_op("Cumsum", x, np.int64(axis), exclusive=exclusive, reverse=reverse)


def test_top_k(check_op):
    for seed, dtype in enumerate(NUMBERS):
        check_op("TopKV2", with_ties(dtype, (3, 67), seed), np.int32(5))
    for shape, k in itertools.product([(41,), (2, 3, 301), (0, 41)], [0, 1, 20, 41]):
        check_op("TopKV2", operand("float32", shape), np.int32(k))
    check_op("TopKV2", operand("float32", (9,)), np.int64(2), index_type=np.dtype("int64"))


def test_top_k_puts_nan_first(check_op):
    x = np.array([0.0, np.inf, -np.nan, -0.0, np.nan, 0.0])
    order = i32([2, 4, 1, 0, 3])
    check_op("TopKV2", x, np.int32(5), expected=[x[order], order])


@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax"])
def test_softmax(check_op, op):
    for dtype in FLOATS:
        check_op(op, operand(dtype, (3, 5), low=-1, high=1))
    for shape in [(1,), (1031,), (2, 3, 67), (0, 3), (3, 0)]:
        check_op(op, operand("float32", shape, low=-90, high=90))
    check_op(op, np.array([[-np.inf, 1, 2], [1e18, -1e18, -np.inf]], np.float32))
    spoiled = np.array([[1, np.nan], [-np.inf, -np.inf], [1, np.inf]], np.float32)
    check_op(op, spoiled, expected=np.full_like(spoiled, np.nan))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    "shapes",
    [
        [(2, 3, 67), (67,), (67,)],
        [(5,), (1, 5), (5,)],
        [(5, 5), (5, 1), ()],
        [(3, 1), (7,), (2, 1, 7)],
        [(0, 4), (4,), (4,)],
    ],
)
def test_layer_norm(check_op, dtype, shapes):
    inputs = [operand(dtype, shape, seed) for seed, shape in enumerate(shapes)]
    x, scale, offset = (array.astype(np.float64) for array in inputs)
    standard = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 0.01)
    check_op("LayerNorm", *inputs, epsilon=0.01, expected=(standard * scale + offset).astype(dtype))


@pytest.mark.parametrize(
    ("reason", "op", "inputs"),
    [
        ("INDEX_OUT_OF_RANGE", "Sum", [np.ones((2, 3)), i32([2])]),
        ("INDEX_OUT_OF_RANGE", "Max", [np.ones((2, 3)), np.int64(-(2**63))]),
        ("INDEX_OUT_OF_RANGE", "Mean", [np.ones(()), i32([0])]),
        ("BAD_VALUE", "Sum", [np.ones((2, 3)), i32([1, -1])]),
        ("INDEX_OUT_OF_RANGE", "Cumsum", [np.ones(3), np.int32(1)]),
        ("SHAPE_MISMATCH", "Cumsum", [np.ones(3), i32([])]),
        ("INDEX_OUT_OF_RANGE", "ArgMax", [np.ones(3), np.int64(2**40)]),
        ("SHAPE_MISMATCH", "ArgMin", [np.ones((3, 0)), np.int32(1)]),
        ("BAD_VALUE", "TopKV2", [np.ones(3), np.int32(4)]),
        ("BAD_VALUE", "TopKV2", [np.ones(3), np.int32(-1)]),
        ("SHAPE_MISMATCH", "TopKV2", [np.ones(()), np.int32(1)]),
        ("SHAPE_MISMATCH", "Softmax", [np.ones(())]),
        ("SHAPE_MISMATCH", "LayerNorm", [np.ones((2, 3)), np.ones(2), np.ones(3)]),
    ],
)
def test_errors(session, reason, op, inputs):
    feeds = {session.placeholder(x.dtype): x for x in inputs}
    result = session.op(op, *feeds)
    with fails(reason, node=result):
        session.run(result, feeds)
