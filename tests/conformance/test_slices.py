"""Ops that cut tensors apart or join them."""

import numpy as np
import pytest

from tests.support.arrays import (
    INT64_MAX,
    INT64_MIN,
    check_refused,
    every_type,
    i32,
    i64,
    inferred_shape,
    sample,
    samples,
    zeros,
)


@every_type
def test_slice(check_exact, dtype):
    for rng, x in samples(dtype):
        begin = i64([rng.integers(dim // 2 + 1) for dim in x.shape])
        size = i64([rng.choice([-1, (rest + 1) // 2]) for rest in x.shape - begin])
        check_exact("Slice", x, begin, size)
    check_exact("Slice", x, i32(x.shape), i32([-1] * x.ndim))


def random_subscript(rng, shape):
    """The inputs and masks of a StridedSlice. What a mask overrides is random too."""
    entries = [("index" if dim and rng.random() < 0.2 else "range", dim) for dim in shape]
    start = rng.integers(len(entries) + 1)
    if rng.random() < 0.5:
        entries[start : start + rng.integers(3)] = [("ellipsis", 1)]
    elif rng.random() < 0.3:
        del entries[start:]
    for _ in range(rng.integers(3)):
        entries.insert(rng.integers(len(entries) + 1), ("new", 1))

    def triple(kind, dim):
        if kind == "index":
            return rng.integers(-dim, dim), rng.integers(-9, 9), 1
        low, high = sorted(rng.integers(-dim - 2, dim + 3, 2), key=lambda i: i + dim * (i < 0))
        step = rng.choice([1, 1, 2, 3, -1, -2])
        return (low, high, step) if step > 0 else (high, low, step)

    def mask(kind, chance=1):
        chosen = [k == kind and rng.random() < chance for k, _ in entries]
        return sum(bit << i for i, bit in enumerate(chosen))

    masks = {
        "begin_mask": mask("range", 0.5) | mask("index", 0.3),
        "end_mask": mask("range", 0.5) | mask("index", 0.3),
        "ellipsis_mask": mask("ellipsis"),
        "new_axis_mask": mask("new") | mask("ellipsis", 0.3),
        "shrink_axis_mask": mask("index") | mask("new", 0.3),
    }
    return i64([triple(*entry) for entry in entries]).reshape(-1, 3).T, masks


@every_type
def test_strided_slice(check_exact, dtype):
    for rng, x in samples(dtype, 16, least_rank=1):
        bounds, masks = random_subscript(rng, x.shape)
        check_exact("StridedSlice", x, *bounds.astype(rng.choice(["int32", "int64"])), **masks)


def test_strided_slice_with_extreme_bounds(session):
    x = np.arange(21).reshape(7, 3)
    bounds = [session.placeholder("int64", [1]) for _ in range(3)]
    sliced = session.op("StridedSlice", x, *bounds)
    extremes = [INT64_MIN, INT64_MIN + 1, -8, -1, 0, 6, INT64_MAX]
    for begin in extremes:
        for end in extremes:
            for step in (INT64_MIN, -2, -1, 1, INT64_MAX):
                feeds = dict(zip(bounds, i64([[begin], [end], [step]]), strict=True))
                np.testing.assert_array_equal(session.run(sliced, feeds), x[begin:end:step])


@every_type
def test_splits(check_exact, dtype):
    for rng, x in samples(dtype, least_rank=1):
        axis = int(rng.integers(-x.ndim, x.ndim))
        dim = x.shape[axis]
        check_exact("Split", i32(axis), np.concatenate([x] * 3, axis), num_split=3)
        check_exact("SplitV", x, i64([dim // 3, 0, -1, dim // 2]), i32(axis), num_split=4)
        check_exact("SplitV", x, i32([dim]), i32(axis), num_split=1)
        check_exact("Unpack", x, num=dim, axis=axis)


@every_type
def test_joins(check_exact, dtype):
    for rng, x in samples(dtype, least_rank=1):
        axis = int(rng.integers(-x.ndim, x.ndim))
        shapes = np.array([x.shape] * 3)
        shapes[:, axis] = rng.integers(0, 4, 3)
        parts = [sample(rng, shape, dtype) for shape in shapes]
        check_exact("ConcatV2", [x, *parts], i32(axis))
        check_exact("ConcatV2", [x.take([], axis), x], i64(axis))
        check_exact("Pack", [x, sample(rng, x.shape, dtype)], axis=axis)
        check_exact("Pack", [x], axis=x.ndim)
    check_exact("Pack", [sample(rng, (), dtype) for _ in range(5)])


def test_joins_large_enough_for_threads(check_exact):
    rng = np.random.default_rng(0)
    parts = [sample(rng, (301, columns), np.float32) for columns in (1, 517, 3, 190)]
    check_exact("ConcatV2", parts, i32(1))
    check_exact("Pack", [parts[3], -parts[3]], axis=-1)


@pytest.mark.parametrize(
    ("expected", "op", "inputs", "attrs"),
    [
        ((2, None), "Slice", [[5, 5], [2], i32([2, -1])], {}),
        ((None, None), "Slice", [None, [2], None], {}),
        ((2,), "StridedSlice", [[4], i32([-2]), i32([9]), i32([1])], {}),
        ((), "StridedSlice", [[4], [1], [1], [1]], {"shrink_axis_mask": 1}),
        (
            (3, None, 7),
            "StridedSlice",
            [[5, 6, 7], [2], [2], i32([2, 1])],
            {"begin_mask": 1, "end_mask": 1},
        ),
        ((None, None), "StridedSlice", [[5, 6], None, None, None], {}),
        ((None, 2), "Split", [i32(1), [None, 6]], {"num_split": 3}),
        ((None, None), "Split", [[], [6, 6]], {"num_split": 3}),
        ((4, None), "SplitV", [[None, None], i32([4, -1]), i32(0)], {"num_split": 2}),
        ((3,), "Unpack", [[None, 3]], {"num": 2}),
        ((5,), "ConcatV2", [[2], [3], []], {}),
        ((4, 5), "ConcatV2", [[None, 2], [4, 3], i32(-1)], {}),
        ((4, None), "ConcatV2", [None, [4, 3], i32(1)], {}),
        ((3, 2, 4), "Pack", [[3, None], [None, 4]], {"axis": 1}),
    ],
)
def test_what_is_inferred(session, expected, op, inputs, attrs):
    assert inferred_shape(session, op, *inputs, **attrs) == expected


X = zeros(2, 3)
ROW = (i32([0]), i32([1]), i32([1]))
AS_INDEX = {"shrink_axis_mask": 1}
REFUSED = [
    ("INDEX_OUT_OF_RANGE", "does not fit", "Slice", X, i32([0, 2]), i32([1, 2])),
    ("INDEX_OUT_OF_RANGE", "does not fit", "Slice", X, i64([1, 0]), i64([INT64_MAX, 1])),
    ("INDEX_OUT_OF_RANGE", "does not fit", "Slice", X, i32([3, 0]), i32([-1, 1])),
    ("INDEX_OUT_OF_RANGE", "begins at -1", "Slice", X, i32([0, -1]), i32([1, 1])),
    ("BAD_SIZE", "-1 or more", "Slice", X, i32([0, 0]), i32([1, -2])),
    ("SHAPE_MISMATCH", "each axis", "Slice", X, i32([0]), i32([1, 1])),
    ("BAD_VALUE", "zero", "StridedSlice", X, i32([0]), i32([1]), i32([0])),
    ("BAD_VALUE", "positive", "StridedSlice", X, *ROW[:2], i32([-1]), AS_INDEX),
    ("INDEX_OUT_OF_RANGE", "index 2", "StridedSlice", X, i32([2]), *ROW[1:], AS_INDEX),
    ("BAD_ATTRIBUTE", "one ellipsis", "StridedSlice", X, *ROW, {"ellipsis_mask": 3}),
    ("SHAPE_MISMATCH", "one length", "StridedSlice", X, i32([0, 0]), *ROW[1:]),
    ("SHAPE_MISMATCH", "subscripted", "StridedSlice", zeros(), *ROW),
    ("BAD_SIZE", "entries", "StridedSlice", X, *[i32([1] * 64)] * 3, {"new_axis_mask": -1}),
    ("BAD_SIZE", "rank 42", "StridedSlice", X, *[i32([1] * 40)] * 3, {"new_axis_mask": -1}),
    ("SHAPE_MISMATCH", "equal parts", "Split", i32(1), X, {"num_split": 2}),
    ("INDEX_OUT_OF_RANGE", "axis 2", "Split", i32(2), X, {"num_split": 1}),
    ("BAD_ATTRIBUTE", "positive", "Split", i32(0), X, {"num_split": 0}),
    ("LIMIT_EXCEEDED", "outputs", "Split", i32(0), zeros(0), {"num_split": INT64_MAX}),
    ("SHAPE_MISMATCH", "add up to 2", "SplitV", X, i32([1, 1]), i32(1), {"num_split": 2}),
    ("SHAPE_MISMATCH", "add up to 4", "SplitV", X, i32([4, -1]), i32(1), {"num_split": 2}),
    ("SHAPE_MISMATCH", "each of 3", "SplitV", X, i32([1, 2]), i32(1), {"num_split": 3}),
    ("BAD_SIZE", "only one", "SplitV", X, i32([-1, -1]), i32(1), {"num_split": 2}),
    ("BAD_SIZE", "-1 or more", "SplitV", X, i32([5, -2]), i32(1), {"num_split": 2}),
    ("BAD_SIZE", "overflows", "SplitV", X, i64([INT64_MAX] * 2 + [5]), i32(1), {"num_split": 3}),
    ("SHAPE_MISMATCH", "must have size 3", "Unpack", X, {"num": 3}),
    ("INDEX_OUT_OF_RANGE", "axis 0", "Unpack", zeros(), {"num": 1}),
    ("BAD_ATTRIBUTE", "negative", "Unpack", X, {"num": -1}),
    ("SHAPE_MISMATCH", "tensor 1", "ConcatV2", X, zeros(3, 2), i32(0)),
    ("SHAPE_MISMATCH", "tensor 1", "ConcatV2", X, zeros(3), i32(0)),
    ("INDEX_OUT_OF_RANGE", "axis 2", "ConcatV2", X, X, i32(2)),
    ("INDEX_OUT_OF_RANGE", "axis 0", "ConcatV2", zeros(), zeros(), i32(0)),
    ("TYPE_MISMATCH", "one type", "ConcatV2", X, i32(X), i32(0)),
    ("BAD_SIZE", "overflows", "ConcatV2", zeros(0, 2**56), zeros(0, 2**56), i32(1)),
    ("BAD_REQUEST", "at least one", "ConcatV2", i32(0)),
    ("SHAPE_MISMATCH", "tensor 1", "Pack", X, zeros(2, 2)),
    ("INDEX_OUT_OF_RANGE", "axis -4", "Pack", X, X, {"axis": -4}),
    ("BAD_REQUEST", "at least one", "Pack"),
]


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: f"{case[2]}-{case[1]}")
def test_refused(session, case):
    check_refused(session, *case)
