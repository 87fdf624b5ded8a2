"""The ops that TensorFlow's gradients emit."""

import numpy as np
import pytest

from tests.support.arrays import (
    FLOATS,
    STRING,
    check_refused,
    i32,
    i64,
    operand,
    sample,
    special_floats,
    zeros,
)
from tests.support.protocol import encode_shape

some_types = pytest.mark.parametrize(
    "dtype", [np.dtype(t) for t in ("float16", "float32", "int8", "int64", bool, STRING)], ids=str
)


@some_types
def test_select(check_exact, dtype):
    rng = np.random.default_rng(0)
    for shape in [(), (5,), (3, 3), (2, 0, 3), (3, 2, 7)]:
        for condition in {(), shape[:1], shape}:
            values = [sample(rng, shape, dtype) for _ in range(2)]
            check_exact("Select", operand("bool", condition), *values)


@pytest.mark.parametrize(
    "a, b",
    [
        ([], []),
        ([2, 1], [2, 1]),
        ([1, 3], [3]),
        ([5, 1, 1], [1, 4]),
        ([], [2, 3]),
        ([0, 1], [1, 2]),
    ],
)
def test_broadcast_gradient_args(check_op, a, b):
    check_op("BroadcastGradientArgs", i32(a), i32(b))
    check_op("BroadcastGradientArgs", i64(b), i64(a))


def test_shape_arithmetic(check_op):
    check_op("ShapeN", [zeros(2, 3), zeros(), zeros(0)], out_type=np.dtype("int64"))
    check_op("ConcatOffset", i32(-1), [i32([2, 3]), i32([2, 0]), i32([2, 5])])
    check_op("InvertPermutation", i32([3, 0, 2, 1]))
    check_op("InvertPermutation", i64([]))


@some_types
def test_partition_and_stitch(check_exact, dtype):
    rng = np.random.default_rng(1)
    for tail in [(), (3,), (0, 2)]:
        indices = [i32(6), i32([4, 1]), i32([[5, 2], [0, 3]]), i32([1])]
        data = [sample(rng, i.shape + tail, dtype) for i in indices]
        check_exact("DynamicStitch", indices, data)
        check_exact("DynamicPartition", data[2], i32([[2, 0], [2, 2]]), num_partitions=4)


@some_types
def test_unique(check_exact, dtype):
    rng = np.random.default_rng(2)
    for size in (0, 1, 200):
        check_exact("Unique", sample(rng, size, dtype))
    x = sample(rng, 70, dtype)
    check_exact("UniqueWithCounts", x, out_idx=np.dtype("int64"))
    if dtype != np.bool_:
        check_exact("ListDiff", x, sample(rng, 20, dtype))
        check_exact("ListDiff", x, x[:0])
    cube = sample(rng, (2, 3, 2), dtype)[:, [0, 2, 0, 1, 2]]
    check_exact("UniqueV2", cube, i32([-2]))
    check_exact("UniqueWithCountsV2", cube, i64([0]))


def test_nans_are_distinct_and_zeros_are_not(check_op):
    check_op("UniqueWithCounts", np.float32([np.nan, 0, -0.0, np.nan, 1]))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("op", ["Tanh", "Sigmoid", "Sqrt", "Rsqrt", "Reciprocal"])
def test_gradient_from_result(check_op, op, dtype):
    check_op(op + "Grad", operand(dtype, (3, 37), 1, 0.1, 1), operand(dtype, (3, 37), 2, -1, 1))


@pytest.mark.parametrize("op", ["MulNoNan", "Xdivy", "Xlogy", "Xlog1py"])
def test_guarded_arithmetic(check_op, op):
    for dtype in FLOATS[2:]:
        x = special_floats(dtype)
        check_op(op, x[:, None], x)


@some_types
def test_writing_through_a_subscript(check_exact, dtype):
    rng = np.random.default_rng(3)
    subscript = i32([1, 0, 0, -1]), i32([2, 0, 0, 0]), i32([1, 1, 1, -2])
    masks = {"shrink_axis_mask": 1, "ellipsis_mask": 2, "new_axis_mask": 4, "end_mask": 8}
    window = sample(rng, (4, 1, 3), dtype)
    check_exact("StridedSliceGrad", i32([3, 4, 5]), *subscript, window, **masks)
    for value in (window, window[0, 0]):
        x = sample(rng, (3, 4, 5), dtype)
        check_exact("TensorStridedSliceUpdate", x, *subscript, value, **masks)


def test_older_spellings(check_op):
    x = operand(np.dtype("float32"), (2, 3, 5))
    check_op("Gather", x, i32([[1, 0]]))
    order = np.argsort(-x)[..., :2].astype(np.int32)
    check_op("TopK", x, k=2, expected=[np.take_along_axis(x, order, -1), order])
    check_op("Inv", x)
    check_op("BatchMatMul", x, x, adj_y=True)
    check_op("AccumulateNV2", [x, x, x], shape=encode_shape(x.shape), expected=x + x + x)
    small = operand(np.dtype("int8"), (2, 3, 5))
    check_op("BatchMatMulV3", small, small, Tout=np.dtype("int32"), adj_x=True)


REFUSED = [
    ("SHAPE_MISMATCH", "same shape", "Select", np.array(True), zeros(2), zeros(1)),
    ("SHAPE_MISMATCH", "fits neither", "Select", np.ones(3, bool), zeros(2, 3), zeros(2, 3)),
    ("SHAPE_MISMATCH", "", "BroadcastGradientArgs", i32([2]), i32([3])),
    ("SHAPE_MISMATCH", "cannot be joined", "ConcatOffset", i32(0), i32([2, 3]), i32([2])),
    ("BAD_SIZE", "rank 40", "ConcatOffset", i32(0), i32([1] * 40)),
    ("BAD_VALUE", "duplicated", "InvertPermutation", i32([0, 0])),
    ("INDEX_OUT_OF_RANGE", "not between", "InvertPermutation", i32([0, 2])),
    ("INDEX_OUT_OF_RANGE", "", "DynamicStitch", i32([-1, 0]), zeros(2)),
    ("SHAPE_MISMATCH", "must start with", "DynamicStitch", i32([1, 0]), zeros(3)),
    ("INDEX_OUT_OF_RANGE", "", "DynamicPartition", zeros(1), i32([2]), {"num_partitions": 2}),
    ("SHAPE_MISMATCH", "", "Unique", zeros(2, 2)),
    (
        "SHAPE_MISMATCH",
        "'dy'",
        "StridedSliceGrad",
        i32([4]),
        i32([0]),
        i32([2]),
        i32([1]),
        zeros(3),
    ),
    ("SHAPE_MISMATCH", "batch", "BatchMatMul", zeros(1, 2, 2), zeros(3, 2, 2)),
]


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case[2])
def test_refused(session, case):
    check_refused(session, *case)
