"""Gather, scatter and Where."""

import numpy as np
import pytest

from tests.support.arrays import (
    INT64_MAX,
    INT64_MIN,
    NUMBERS,
    check_refused,
    every_type,
    i32,
    i64,
    inferred_shape,
    sample,
    samples,
    zeros,
)


def random_indices(rng, limit, shape):
    return np.asarray(rng.integers(limit, size=shape), rng.choice(["int32", "int64"]))


def random_tuples(rng, x, count):
    """Coordinates on some leading axes of `x`, and the shape of the slices that they name."""
    depth = rng.integers(1, x.ndim + 1)
    return random_indices(rng, x.shape[:depth], (*count, depth)), (*count, *x.shape[depth:])


@every_type
def test_gather(check_exact, dtype):
    for rng, x in samples(dtype, 5, least_rank=1):
        axis = int(rng.integers(x.ndim))
        for shape in [(), (0,), (2, 5)] if x.shape[axis] else [(0,)]:
            indices = random_indices(rng, x.shape[axis], shape)
            check_exact("GatherV2", x, indices, i32(axis - x.ndim))
        batch_dims = int(rng.integers(axis + 1))
        indices = random_indices(rng, x.shape[axis], (*x.shape[:batch_dims], x.shape[axis] // 2))
        check_exact("GatherV2", x, indices, i64(axis), batch_dims=batch_dims)


def test_gather_with_batch_dims_from_the_end_or_all_of_them(check_exact):
    rng = np.random.default_rng(0)
    x = sample(rng, (3, 2, 5, 4), np.float32)
    check_exact("GatherV2", x, random_indices(rng, 5, (3, 2, 7)), i32(2), batch_dims=-1)
    check_exact("GatherV2", x, random_indices(rng, 4, (3, 2)), i32(3), batch_dims=2)


@every_type
def test_gather_nd(check_exact, dtype):
    for rng, x in samples(dtype, least_rank=1)[1:]:
        for count in [(), (0,), (3, 2)]:
            check_exact("GatherNd", x, random_tuples(rng, x, count)[0])
    check_exact("GatherNd", x, i32([[], []]))


@every_type
def test_scatters(check_exact, dtype):
    for rng, x in samples(dtype, least_rank=1)[1:]:
        for count in [(0,), (3, 2)]:
            indices, shape = random_tuples(rng, x, count)
            updates = sample(rng, shape, dtype)
            check_exact("TensorScatterUpdate", x, indices, updates)
            check_exact("ScatterNd", indices, updates, np.array(x.shape, indices.dtype))
            if dtype in NUMBERS:  # TensorFlow adds bools and strings only in ScatterNd.
                check_exact("TensorScatterAdd", x, indices, updates)


def test_bad_indices_can_be_ignored(check_exact):
    x, indices = i32([[1, 2], [3, 4]]), i32([[1], [-1], [2], [0]])
    updates = i32(np.arange(8).reshape(4, 2))
    check_exact("GatherNd", x, indices, bad_indices_policy="IGNORE")
    check_exact("TensorScatterUpdate", x, indices, updates, bad_indices_policy="IGNORE")
    check_exact("ScatterNd", indices, updates, i32([2, 2]), bad_indices_policy="IGNORE")


def test_a_scatter_leaves_its_input_alone_if_others_need_it(session):
    x = session.placeholder("int32", [3])
    doubled = session.op("AddV2", x, x)
    changed = session.op("TensorScatterUpdate", doubled, i32([[1]]), i32([9]))
    before, after = session.run([doubled, changed], {x: i32([1, 2, 3])})
    assert (before.tolist(), after.tolist()) == ([2, 4, 6], [2, 9, 6])


@pytest.mark.parametrize("dtype", NUMBERS, ids=str)
def test_segment_sum(check_exact, dtype):
    for rng, x in samples(dtype, least_rank=1):
        ids = random_indices(rng, 41, x.shape[: rng.integers(min(x.ndim, 2) + 1)]) - 1
        check_exact("UnsortedSegmentSum", x, np.asarray(ids), i32(40))


@pytest.mark.parametrize("dtype", [*NUMBERS, np.dtype(bool)], ids=str)
def test_where(check_exact, dtype):
    for _, x in samples(dtype):
        sparse = np.where(x.astype(int) % 3 == 1, x, np.zeros((), dtype))
        check_exact("Where", sparse, expected=np.argwhere(sparse))


def test_where_counts_nan_but_not_minus_zero(check_exact):
    check_exact("Where", np.float32([np.nan, -0.0, 1e-30, 0, -np.inf]))


def test_inputs_large_enough_for_threads(check_exact):
    rng = np.random.default_rng(0)
    x = sample(rng, (3, 301, 67), np.float32)
    check_exact("GatherV2", x, random_indices(rng, 301, (3, 500)), i32(1), batch_dims=1)
    check_exact("GatherV2", x, random_indices(rng, 67, 91), i32(2))
    check_exact("GatherNd", x, random_indices(rng, x.shape, (20_001, 3)))
    check_exact("UnsortedSegmentSum", x, random_indices(rng, 11, (3, 301)), i32(11))
    for share in (0, 0.001, 0.5, 1):
        check_exact("Where", rng.random(x.shape) < share)


@pytest.mark.parametrize(
    ("expected", "op", "inputs", "attrs"),
    [
        ((None, 7, 8), "GatherV2", [[100, 8], [None, 7], i32(0)], {}),
        ((None, None, None), "GatherV2", [[100, 8], [2, 7], []], {}),
        ((4, 7), "GatherV2", [[None, 8], [4, 7], i32(1)], {"batch_dims": 1}),
        ((None, 5), "GatherNd", [[3, 4, 5], [None, 2]], {}),
        ((None, None), "ScatterNd", [None, None, [2]], {}),
        ((9, 5), "UnsortedSegmentSum", [[None, 5], [None], i32(9)], {}),
        ((None, 2), "Where", [[None, 5]], {}),
    ],
)
def test_what_is_inferred(session, expected, op, inputs, attrs):
    assert inferred_shape(session, op, *inputs, **attrs) == expected


X = zeros(2, 3)
OUTSIDE = "INDEX_OUT_OF_RANGE"
REFUSED = [
    (OUTSIDE, "index 2 (at position 1) is not in [0, 2)", "GatherV2", X, i32([0, 2]), i32(0)),
    (OUTSIDE, "index -1", "GatherV2", X, i32([-1]), i32(1)),
    (OUTSIDE, "index 3", "GatherV2", X, i32(3), i32(1)),
    (OUTSIDE, f"index {INT64_MIN}", "GatherV2", X, i64(INT64_MIN), i32(1)),
    (OUTSIDE, "[0, 0)", "GatherV2", zeros(0, 3), i32([0]), i32(0)),
    (OUTSIDE, "axis 2", "GatherV2", X, i32([0]), i32(2)),
    (OUTSIDE, "batch axes", "GatherV2", X, i32([0, 0]), i32(0), {"batch_dims": 1}),
    ("SHAPE_MISMATCH", "must agree", "GatherV2", X, i32([0]), i32(1), {"batch_dims": 1}),
    ("BAD_ATTRIBUTE", "batch_dims", "GatherV2", X, i32([0]), i32(1), {"batch_dims": 2}),
    ("SHAPE_MISMATCH", "rank 1 or more", "GatherV2", zeros(), i32([0]), i32(0)),
    ("TYPE_MISMATCH", "indices", "GatherV2", X, zeros(1), i32(0)),
    (OUTSIDE, "index [0,3]", "GatherNd", X, i32([[0, 3]])),
    (OUTSIDE, "not within", "GatherNd", X, i64([[INT64_MAX, INT64_MAX]])),
    ("SHAPE_MISMATCH", "3 coordinates", "GatherNd", X, i32([[0, 0, 0]])),
    ("SHAPE_MISMATCH", "scalar", "GatherNd", X, i32(0)),
    ("BAD_ATTRIBUTE", "IGNORE", "GatherNd", X, i32([[0]]), {"bad_indices_policy": "WRAP"}),
    (OUTSIDE, "index 2", "TensorScatterUpdate", X, i32([[2]]), zeros(1, 3)),
    (OUTSIDE, "index [1,-1]", "TensorScatterAdd", X, i32([[1, -1]]), zeros(1)),
    ("SHAPE_MISMATCH", "shape [1,3]", "TensorScatterAdd", X, i32([[0]]), zeros(1, 2)),
    ("TYPE_MISMATCH", "one type", "TensorScatterAdd", X, i32([[0, 0]]), i32([1])),
    (OUTSIDE, "empty", "ScatterNd", i32([[0]]), zeros(1), i32([0])),
    ("BAD_SIZE", "negative", "ScatterNd", i32([[0]]), zeros(1), i32([-4])),
    ("OUT_OF_MEMORY", "bytes", "ScatterNd", i64([[0]]), zeros(1), i64([2**50])),
    (OUTSIDE, "index 2", "UnsortedSegmentSum", X, i32([0, 2]), i32(2)),
    ("BAD_SIZE", "negative", "UnsortedSegmentSum", X, i32([0, 0]), i32(-1)),
    ("BAD_SIZE", "overflows", "UnsortedSegmentSum", X, i32([0, 0]), i64(INT64_MAX)),
    ("SHAPE_MISMATCH", "must start with", "UnsortedSegmentSum", X, i32([0, 0, 0]), i32(1)),
    ("TYPE_MISMATCH", "string", "Where", np.array([b""], object)),
]


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: f"{case[2]}-{case[1]}")
def test_refused(session, case):
    check_refused(session, *case)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_gathering_mostly_adjacent_rows(check_op, dtype):
    indices = np.r_[3, 3, 9:20, 2, 0:37, 36, 5]
    for shape in (9, 37), (2001, 37, 1), (8, 37, 3):
        check_op("GatherV2", sample(np.random.default_rng(0), shape, dtype), indices, i32(1))
