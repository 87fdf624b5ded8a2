"""Ops that query or rearrange shapes, and those that fill."""

import numpy as np
import pytest

from tests.support.arrays import (
    INT64_MAX,
    INT64_MIN,
    NUMBERS,
    STRING,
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
def test_queries(check_exact, dtype):
    for _, x in samples(dtype, 2):
        check_exact("Rank", x)
        for out_type in (np.int32, np.int64):
            check_exact("Shape", x, out_type=out_type)
            check_exact("Size", x, out_type=out_type)


def test_broadcast_args(check_exact):
    for a, b in [([], []), ([3], []), ([2, 1, 3], [5, 1]), ([1], [0]), ([0, 1], [4, 1, 7])]:
        check_exact("BroadcastArgs", i32(a), i32(b))
        check_exact("BroadcastArgs", i64(b), i64(a))


@every_type
def test_reshapes(check_exact, dtype):
    for rng, x in samples(dtype):
        shuffled = rng.permutation(i64(x.shape))
        check_exact("Reshape", x, shuffled)
        check_exact("Reshape", x, i32([1, *shuffled[1:], -1]))
        check_exact("ExpandDims", x, i32(rng.integers(-x.ndim - 1, x.ndim + 1)))
        check_exact("Squeeze", x)
        # TensorFlow's Python API has another name for this attribute.
        check_exact("Squeeze", x[None, ..., None], squeeze_dims=[-1], expected=x[None])


def test_reshapes_of_scalars_and_empty_tensors(check_exact):
    for shape, target in [((), [1, -1]), ((1, 1), []), ((0, 6), [0, 2, -1]), ((4, 0), [-1, 3])]:
        check_exact("Reshape", zeros(*shape), i32(target))


@every_type
def test_transposes_reversals_and_broadcasts(check_exact, dtype):
    for rng, x in samples(dtype):
        axes = rng.permutation(x.ndim)
        check_exact("Transpose", x, axes)
        check_exact("ReverseV2", x, i32(axes[::2] - x.ndim))
        target = i32([2, *(rng.integers(4) if dim == 1 else dim for dim in x.shape)][-5:])
        check_exact("BroadcastTo", x, target)


def test_a_chain_of_views_copies_nothing(session):
    """Its largest tensor would have 2^45 elements."""
    x = session.placeholder("int32", [4, 8])
    wide = session.op("BroadcastTo", x, i64([2**40, 4, 8]))
    turned = session.op("Transpose", wide, i32([1, 2, 0]))
    regrouped = session.op("Reshape", turned, i64([2, 16, 2**20, 2**20]))
    corner = session.op("Slice", regrouped, i32([0, 0, 5, 7]), i32([-1, -1, 1, 1]))
    value = np.arange(32, dtype=np.int32).reshape(4, 8)
    np.testing.assert_array_equal(session.run(corner, {x: value}), value.reshape(2, 16, 1, 1))


@every_type
def test_fills(check_exact, dtype):
    for rng, x in samples(dtype, 3):
        check_exact("Fill", i64(x.shape), sample(rng, (), dtype))
        check_exact("ZerosLike", x)
        if dtype != STRING:
            check_exact("OnesLike", x)


@every_type
def test_tiles_and_pads(check_exact, dtype):
    for rng, x in samples(dtype):
        for multiples in [rng.integers(1, 4, x.ndim), i32(rng.integers(0, 3, x.ndim))]:
            beyond_tensorflow = np.tile(x, multiples) if dtype == np.uint16 else None
            check_exact("Tile", x, multiples, expected=beyond_tensorflow)
        paddings = rng.integers(0, 3, (x.ndim, 2))
        check_exact("Pad", x, paddings)
        check_exact("PadV2", x, i32(paddings), sample(rng, (), dtype))


@every_type
def test_one_hot(check_exact, dtype):
    index_types = ["int32", "int64", "uint8", "int8"]
    for (rng, x), index_type in zip(samples(dtype), index_types, strict=True):
        indices = np.asarray(rng.integers(-2, 7, x.shape)).astype(index_type)
        on, off = sample(rng, (), dtype), sample(rng, (), dtype)
        check_exact("OneHot", indices, i32(5), on, off, axis=int(rng.integers(-1, x.ndim + 1)))
    check_exact("OneHot", i32([0, 1]), i32(0), on, off)


@pytest.mark.parametrize("dtype", [*NUMBERS, np.dtype(bool)], ids=str)
def test_band_part(check_exact, dtype):
    for rng, x in samples(dtype, least_rank=2):
        lower, upper = (rng.integers(-1, dim + 1) for dim in x.shape[-2:])
        for bounds in [(i64(lower), i64(upper)), (i32(0), i32(0))]:
            check_exact("MatrixBandPart", x, *bounds)


def test_band_part_of_strings(check_exact):
    x = np.array([[b"a", b"b"], [b"c", b"d"]], object)
    lower = np.array([[b"a", b""], [b"c", b"d"]], object)
    check_exact("MatrixBandPart", x, i32(-1), i32(0), expected=lower)


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32", "float64"])
def test_range(check_op, dtype):
    cases = [(0, 0, 1), (3, 18, 3), (3, 19, 3), (5, -200, -2), (-7, 100_003, 1), (1, 2, 100)]
    if "float" in dtype:
        cases += [(0, 1, 0.1), (2.5, -1, -0.03)]
    for case in cases:
        check_op("Range", *(np.array(number, dtype) for number in case))


@pytest.mark.parametrize("dtype", [t for t in NUMBERS if t.itemsize == 2], ids=str)
def test_range_of_a_narrow_type(check_exact, dtype):
    bounds = [np.array(number, dtype) for number in (3, 100, 2)]
    check_exact("Range", *bounds, expected=np.arange(3, 100, 2).astype(dtype))


def test_range_across_a_whole_type(check_exact):
    for make, bits in [(i32, 32), (i64, 64)]:
        low, high, step = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1, 2 ** (bits - 7) + 1
        for bounds in [(low, high, step), (high, low, -step), (high, low, low)]:
            check_exact("Range", *map(make, bounds), expected=make(list(range(*bounds))))


@pytest.mark.parametrize(
    ("expected", "op", "inputs", "attrs"),
    [
        ((3,), "Shape", [[None, 2, None]], {}),
        ((None, None, None), "Reshape", [None, [3]], {}),
        ((None, 4), "Reshape", [[None, 8], i32([-1, 4])], {}),
        ((6, 4), "Reshape", [[3, 8], i32([-1, 4])], {}),
        ((None, None, None), "ExpandDims", [[2, 3], []], {}),
        ((None, 3), "Squeeze", [[None, None, 3]], {"squeeze_dims": [1]}),
        (None, "Squeeze", [[None, 3]], {}),
        ((3, None), "Transpose", [[None, 3], i32([1, 0])], {}),
        ((None, None), "Transpose", [None, [2]], {}),
        ((None, None, 3), "BroadcastTo", [[1, 3], [3]], {}),
        ((4,), "BroadcastArgs", [[2], [4]], {}),
        ((None, None), "Fill", [[2], []], {}),
        ((None, 6, 0), "Tile", [[None, 3, None], i32([2, 2, 0])], {}),
        ((None, 6), "Pad", [[None, 3], i32([[0, 1], [1, 2]])], {}),
        ((None, None), "Pad", [None, [2, 2]], {}),
        ((None, 7), "OneHot", [[None], i32(7), [], []], {}),
    ],
)
def test_what_is_inferred(session, expected, op, inputs, attrs):
    assert inferred_shape(session, op, *inputs, **attrs) == expected


def test_a_rank_is_known_without_any_dimension(session):
    rank = session.op("Rank", session.placeholder("float32", [None] * 3))
    assert session.shape(session.op("Range", i32(0), rank, i32(1))) == (3,)


X, ONE = zeros(2, 3), zeros()
REFUSED = [
    ("SHAPE_MISMATCH", "cannot reshape [2,3]", "Reshape", X, i32([4, -1])),
    ("SHAPE_MISMATCH", "cannot reshape", "Reshape", X, i32([0, -1])),
    ("SHAPE_MISMATCH", "must have rank 1", "Reshape", X, i32([[6]])),
    ("BAD_SIZE", "only one dimension", "Reshape", X, i32([-1, -1])),
    ("BAD_SIZE", "negative", "Reshape", X, i32([-2, -3])),
    ("BAD_SIZE", "overflows", "Reshape", X, i64([INT64_MAX, INT64_MAX, -1])),
    ("BAD_SIZE", "rank 33", "Reshape", ONE, i32([1] * 33)),
    ("INDEX_OUT_OF_RANGE", "axis 3", "ExpandDims", X, i32(3)),
    ("INDEX_OUT_OF_RANGE", "axis", "ExpandDims", X, i64(INT64_MIN)),
    ("SHAPE_MISMATCH", "scalar", "ExpandDims", X, i32([0, 1])),
    ("SHAPE_MISMATCH", "size 1", "Squeeze", X, {"squeeze_dims": [0]}),
    ("INDEX_OUT_OF_RANGE", "axis 2", "Squeeze", X, {"squeeze_dims": [2]}),
    ("BAD_VALUE", "twice", "Transpose", X, i32([1, 1])),
    ("INDEX_OUT_OF_RANGE", "axis 2", "Transpose", X, i32([0, 2])),
    ("SHAPE_MISMATCH", "each axis", "Transpose", X, i32([0])),
    ("BAD_VALUE", "twice", "ReverseV2", X, i32([1, -1])),
    ("INDEX_OUT_OF_RANGE", "axis -3", "ReverseV2", X, i32([-3])),
    ("SHAPE_MISMATCH", "broadcast", "BroadcastTo", X, i32([3])),
    ("SHAPE_MISMATCH", "broadcast", "BroadcastTo", X, i32([1, 3])),
    ("BAD_SIZE", "negative", "BroadcastTo", X, i32([-1, 3])),
    ("OUT_OF_MEMORY", "bytes", "BroadcastTo", X, i64([2**40, 2, 3])),
    ("SHAPE_MISMATCH", "broadcast", "BroadcastArgs", i32([2]), i32([3])),
    ("BAD_SIZE", "does not fit int32", "Shape", zeros(0, 2**31)),
    ("BAD_ATTRIBUTE", "out_type", "Size", X, {"out_type": np.float32}),
    ("BAD_SIZE", "negative", "Fill", i32([2, -1]), ONE),
    ("BAD_SIZE", "overflows", "Fill", i64([2**40, 2**40]), ONE),
    ("OUT_OF_MEMORY", "bytes", "Fill", i64([2**50]), ONE),
    ("SHAPE_MISMATCH", "must have rank 0", "Fill", i32([2]), X),
    ("TYPE_MISMATCH", "string", "OnesLike", np.array(b"", object)),
    ("BAD_SIZE", "negative", "Tile", X, i32([1, -1])),
    ("BAD_SIZE", "overflows", "Tile", X, i64([1, INT64_MAX])),
    ("SHAPE_MISMATCH", "each axis", "Tile", X, i32([1])),
    ("BAD_SIZE", "negative", "Pad", X, i32([[0, 0], [-1, 0]])),
    ("BAD_SIZE", "overflows", "Pad", X, i64([[0, 0], [INT64_MAX, INT64_MAX]])),
    ("SHAPE_MISMATCH", "a pair for each", "Pad", X, i32([[0, 0]])),
    ("SHAPE_MISMATCH", "a pair for each", "Pad", X, i32([[0], [0]])),
    ("SHAPE_MISMATCH", "must have rank 0", "PadV2", X, i32([[0, 0], [1, 0]]), zeros(0)),
    ("BAD_SIZE", "negative", "OneHot", i32([0]), i32(-1), ONE, ONE),
    ("SHAPE_MISMATCH", "must have rank 0", "OneHot", i32([0]), i32(2), X, ONE),
    ("INDEX_OUT_OF_RANGE", "axis 2", "OneHot", i32([0]), i32(2), ONE, ONE, {"axis": 2}),
    ("BAD_ATTRIBUTE", "axis", "OneHot", i32([0]), i32(2), ONE, ONE, {"axis": -2}),
    ("BAD_VALUE", "num_lower", "MatrixBandPart", X, i32(3), i32(0)),
    ("BAD_VALUE", "num_upper", "MatrixBandPart", X, i64(INT64_MIN), i64(INT64_MAX)),
    ("SHAPE_MISMATCH", "rank 2 or more", "MatrixBandPart", zeros(3), i32(0), i32(0)),
    ("BAD_VALUE", "zero", "Range", i32(0), i32(5), i32(0)),
    ("BAD_VALUE", "do not lead", "Range", i32(5), i32(0), i32(1)),
    ("BAD_VALUE", "do not lead", "Range", *np.float32([0, np.nan, 1])),
    ("BAD_SIZE", "overflows", "Range", *np.float32([0, np.inf, 1])),
    ("BAD_SIZE", "overflows", "Range", i64(INT64_MIN), i64(INT64_MAX), i64(1)),
    ("SHAPE_MISMATCH", "must have rank 0", "Range", i32([]), i32(5), i32(1)),
]


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: f"{case[2]}-{case[1]}")
def test_refused(session, case):
    check_refused(session, *case)
