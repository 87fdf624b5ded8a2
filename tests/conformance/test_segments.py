"""Ops that combine or count by group."""

import numpy as np
import pytest

from tests.support.arrays import check_refused, i32, i64, operand, sample, zeros

IDS = i32([0, 0, 2, 2, 2, 5])


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32", "uint8"])
@pytest.mark.parametrize("kind", ["Sum", "Prod", "Mean", "Max", "Min"])
def test_segments(check_op, kind, dtype):
    for shape in [(6,), (6, 2, 5)]:
        data = np.random.default_rng(0).integers(1, 6, shape).astype(dtype)
        check_op("Segment" + kind, data, IDS)
        if kind != "Mean":
            check_op("UnsortedSegment" + kind, data, i64([3, -1, 0, 3, 3, 1]), i32(5))
    check_op("Segment" + kind, data[:0], IDS[:0])


@pytest.mark.parametrize("kind", ["Sum", "Mean", "Max"])
def test_segments_of_any_length_across_threads(check_op, kind):
    rng = np.random.default_rng(1)
    ids = np.repeat(np.arange(400), rng.choice([0, 1, 2, 16, 17, 33, 700], 400))
    for tail in [(), (3,), (19,), (0,)]:
        check_op("Segment" + kind, sample(rng, (len(ids), *tail), np.float32), ids)
    check_op("Segment" + kind, sample(rng, ids.shape, np.int64), ids * 0 + 2)


@pytest.mark.parametrize("dtype", [np.dtype("float32"), np.dtype("float64")], ids=str)
@pytest.mark.parametrize("kind", ["Sum", "Mean", "SqrtN"])
def test_sparse_segments(check_op, kind, dtype):
    op, indices = "SparseSegment" + kind, i64([3, 1, 1, 0, 6, 3])
    for tail in [(), (19,), (2, 3)]:
        data, grad = operand(dtype, (8, *tail)), operand(dtype, (6, *tail))
        check_op(op, data, indices, IDS)
        check_op(op + "WithNumSegments", data, indices, IDS, i32(9))
        check_op(op + "Grad", grad, indices, IDS, i32(8))
        check_op(op + "GradV2", grad, indices, IDS, i32(8))


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64"])
def test_bins(check_exact, dtype):
    rng = np.random.default_rng(0)
    numbers, weights = sample(rng, (3, 40), np.int32), sample(rng, (3, 40), dtype)
    for given in (weights, weights[0, :0]):
        check_exact("Bincount", numbers, i32(30), given)
        check_exact("DenseBincount", numbers, i32(30), given)
    check_exact("DenseBincount", numbers[0], i32(60), weights[0, :0], binary_output=True)
    check_exact("HistogramFixedWidth", weights, np.array([5, 40], dtype), i32(7))
    check_exact("Bucketize", weights, boundaries=[3.0, 10.5, 10.5, 30.0])
    for op in ("LowerBound", "UpperBound"):
        for length in (0, 1, 7, 40):
            check_exact(op, np.sort(weights[:, :length]), weights, out_type=np.dtype("int64"))


REFUSED = [
    ("BAD_VALUE", "not increasing", "SegmentSum", zeros(2), i32([1, 0])),
    ("INDEX_OUT_OF_RANGE", ">= 0", "SegmentMax", zeros(2), i32([-1, 0])),
    ("SHAPE_MISMATCH", "", "SegmentMean", zeros(3), i32([0, 0])),
    ("INDEX_OUT_OF_RANGE", "", "SparseSegmentSum", zeros(2), i32([2]), i32([0])),
    ("SHAPE_MISMATCH", "", "SparseSegmentSum", zeros(2), i32([0, 1]), i32([0])),
    ("INDEX_OUT_OF_RANGE", "negative", "Bincount", i32([-1]), i32(2), zeros(0)),
    ("SHAPE_MISMATCH", "'weights'", "Bincount", i32([1, 1]), i32(2), zeros(1)),
    ("BAD_VALUE", "ascend", "HistogramFixedWidth", zeros(2), zeros(2), i32(2)),
]


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case[2])
def test_refused(session, case):
    check_refused(session, *case)
