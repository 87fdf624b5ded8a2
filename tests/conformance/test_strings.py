"""Ops on strings, and those that check or show values."""

import time

import numpy as np
import pytest

from tests.support.arrays import FLOATS, STRING, check_refused, i32, i64, sample, zeros
from tests.support.raw_client import fails


def strings(*values):
    return np.array([value.encode() for value in values], object)


def string(value):
    return strings(value).reshape(())


CUBE = sample(np.random.default_rng(0), (2, 3, 4), STRING)
WORDS = strings("naïve", "日本語です", "plain")


def test_joining(check_exact):
    check_exact("StringJoin", [CUBE, string("x"), CUBE], separator=", ")
    check_exact("StringJoin", [string("a"), string("")])
    check_exact("Add", CUBE[:, :1], CUBE[0])
    for axes in ([], [1], [0, -1], [2, 0], [2, 1, 0]):
        check_exact("ReduceJoin", CUBE, i32(axes), separator="-", keep_dims=len(axes) == 2)
    check_exact("ReduceJoin", CUBE[:, :0], i32(1))


@pytest.mark.parametrize("unit", ["BYTE", "UTF8_CHAR"])
def test_cutting(check_exact, unit):
    check_exact("StringLength", WORDS, unit=unit)
    for position, length in [(0, 2), (-3, 2), (2, 99), (4, 0)]:
        check_exact("Substr", WORDS, i32(position), i32(length), unit=unit)
    check_exact("Substr", WORDS, i64([[1], [3]]), i64([[2], [1]]), unit=unit)


def test_matching(check_exact):
    check_exact("StaticRegexFullMatch", strings("s3://a", "/tmp/s3://", ""), pattern="^s3://.*")
    check_exact("RegexFullMatch", WORDS, string(".{5}"))


@pytest.mark.parametrize("summarize", [-1, 1, 3, 4, 8])
def test_assert_shows_its_data_as_tensorflow_does(session, summarize):
    import tensorflow as tf

    data = [string("a\n"), np.float32([0.1, 1 / 3, 2, 1e20]), np.arange(12).reshape(2, 3, 2)]
    data += [np.ones((2, 2), bool), zeros(0)]
    with pytest.raises(tf.errors.InvalidArgumentError) as theirs:
        tf.raw_ops.Assert(condition=False, data=list(map(tf.constant, data)), summarize=summarize)
    message = "assertion failed" + theirs.value.message.split("assertion failed")[1]
    session.run(targets=[session.op("Assert", np.array(True), *data)])
    with fails("BAD_VALUE", message.split(" [Op:")[0]):
        session.run(targets=[session.op("Assert", np.array(False), *data, summarize=summarize)])


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_check_numerics(session, check_op, dtype):
    check_op("CheckNumerics", np.array([1, -2], dtype), message="m")
    bad = np.array([1, np.nan, -np.inf], dtype)
    for op, kinds in [("CheckNumerics", "Inf and NaN"), ("CheckNumericsV2", "-Inf and NaN")]:
        check_refused(session, "BAD_VALUE", f"m : Tensor had {kinds}", op, bad, {"message": "m"})


def test_timestamp(session):
    assert session.run(session.op("Timestamp")) == pytest.approx(time.time(), abs=60)


REFUSED = [
    ("SHAPE_MISMATCH", "one shape", "StringJoin", WORDS, WORDS[:1]),
    ("INDEX_OUT_OF_RANGE", "pos 6", "Substr", WORDS, i32(6), i32(1)),
    ("BAD_VALUE", "pattern", "StaticRegexFullMatch", WORDS, {"pattern": "("}),
    ("BAD_VALUE", "twice", "ReduceJoin", CUBE, i32([0, 0])),
    ("UNSUPPORTED", "standard error", "PrintV2", string("a"), {"output_stream": "file://x"}),
]


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case[2])
def test_refused(session, case):
    check_refused(session, *case)
