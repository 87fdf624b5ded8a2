"""Seeded alike, the random ops draw what TensorFlow's do."""

import numpy as np
import pytest

from tests.support.arrays import FLOATS, INT64_MAX, INT64_MIN, check_refused, i32, i64
from tests.support.raw_client import Session

SHAPES = [[3], [], [0, 2], [5, 7], [1], [33, 1001]]
SEEDS = [(1, 0), (0, 2), (87654321, 42), (-5, INT64_MAX)]


def check_successive_runs(session, op, *bounds, exact, **attrs):
    """Runs one node on shape after shape, here and in a session of TensorFlow's."""
    import tensorflow as tf

    with tf.Graph().as_default(), tf.compat.v1.Session() as oracle:
        their_shape = tf.compat.v1.placeholder(tf.int32)
        named = dict(zip(["minval", "maxval"], bounds, strict=False))
        theirs = getattr(tf.raw_ops, op)(shape=their_shape, **named, **attrs)
        our_shape = session.placeholder("int32")
        ours = session.op(op, our_shape, *bounds, **attrs)
        for shape in SHAPES:
            actual = session.run(ours, {our_shape: i32(shape)})
            expected = np.asarray(oracle.run(theirs, {their_shape: shape}))
            assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
            if exact:
                np.testing.assert_array_equal(actual, expected)
            else:
                assert_equal_to_rounding(actual, expected)


def assert_equal_to_rounding(actual, expected):
    # An angle of up to 2 pi is rounded, times a radius of up to 5.7; a narrow type rounds again.
    absolute = 32 * np.finfo(np.float64 if actual.itemsize == 8 else np.float32).eps
    relative = {"float16": 2**-10, "bfloat16": 2**-7}.get(actual.dtype.name, 0)
    np.testing.assert_allclose(actual.astype(float), expected.astype(float), relative, absolute)


@pytest.mark.parametrize("op", ["RandomUniform", "RandomStandardNormal", "TruncatedNormal"])
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_floats(session, op, dtype):
    for seed, seed2 in SEEDS:
        exact = op == "RandomUniform"
        check_successive_runs(session, op, exact=exact, dtype=dtype, seed=seed, seed2=seed2)


@pytest.mark.parametrize(
    "bounds",
    [i32([0, 10]), i32([-(2**31), 2**31 - 1]), i64([-3, -2]), i64([INT64_MIN, 2**62 + 1])],
    ids=str,
)
def test_integers(session, bounds):
    check_successive_runs(session, "RandomUniformInt", *bounds, exact=True, seed=3, seed2=4)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_stateless(check_op, dtype):
    for shape, seed in zip(SHAPES[2:], [i32([0, 0]), i32([-1, 7]), *i64(SEEDS[2:])], strict=True):
        check_op("StatelessRandomUniform", i32(shape), seed, dtype=dtype, tolerance=0)
        check_op("StatelessRandomNormal", i64(shape), seed, dtype=dtype)


def test_without_seeds_every_node_run_and_session_differs(stub):
    draws = []
    for _ in range(2):
        with Session(stub) as session:
            shape = session.constant(i32([4]))
            nodes = [session.op("RandomUniform", shape, name=name) for name in "ab"]
            draws += session.run(nodes) + session.run(nodes)
    assert len({draw.tobytes() for draw in draws}) == 8


def test_no_integers_need_no_range(check_op):
    check_op("RandomUniformInt", i32([0]), i32(5), i32(5))


REFUSED = [
    ("BAD_SIZE", "negative", "RandomUniform", i32([-1])),
    ("BAD_SIZE", "overflows", "TruncatedNormal", i64([2**40, 2**40])),
    ("OUT_OF_MEMORY", "bytes", "RandomStandardNormal", i64([2**56])),
    ("SHAPE_MISMATCH", "must have rank 1", "RandomUniform", i32(3)),
    ("BAD_ATTRIBUTE", "must be float", "RandomUniform", i32([3]), {"dtype": np.int32}),
    ("BAD_VALUE", "must be below", "RandomUniformInt", i32([3]), i32(5), i32(5)),
    ("SHAPE_MISMATCH", "must have rank 0", "RandomUniformInt", i32([3]), i32([]), i32(5)),
    ("SHAPE_MISMATCH", "shape [2]", "StatelessRandomNormal", i32([3]), i32([1])),
]


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: f"{case[2]}-{case[1]}")
def test_refused(session, case):
    check_refused(session, *case)
