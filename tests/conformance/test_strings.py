"""Ops on strings, and those that check or show values."""

import time

import numpy as np
import pytest

from tests.support.arrays import FLOATS, STRING, check_refused, i32, i64, sample, zeros
from tests.support.daemon import Daemon
from tests.support.protocol import Stub
from tests.support.raw_client import Session, fails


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


def test_words(check_exact):
    lines = strings("  Two  words\t", "", "a,b;,c,", ",", "É")
    for op in ("StringStrip", "StringLower", "StringUpper"):
        check_exact(op, lines)
    for separator in map(string, ["", ",", ";,"]):
        for limit in (-1, 0, 1, 2):
            check_exact("StringSplitV2", lines, separator, maxsplit=limit)
        for skip in (True, False):
            check_exact("StringSplit", lines, separator, skip_empty=skip)


def test_matching(check_exact):
    check_exact("StaticRegexFullMatch", strings("s3://a", "/tmp/s3://", ""), pattern="^s3://.*")
    check_exact("RegexFullMatch", WORDS, string(".{5}"))


def test_numbers_as_text(check_op):
    floats = np.float32([0, -1.5, 1 / 3, 1e20, np.inf])
    for attrs in (
        {},
        {"precision": 2, "width": 9, "fill": "0"},
        {"scientific": True},
        {"shortest": True},
    ):
        check_op("AsString", floats, **attrs)
    for other in (np.int8([-5, 7]), np.uint64([2**63]), np.array([True, False]), WORDS):
        check_op("AsString", other, width=7)
    check_op("StringToNumber", strings("1.5", " -2e3 ", "inf", "+7"))
    check_op("StringToNumber", strings("-12", " 9000000000"), out_type=np.dtype("int64"))


@pytest.mark.parametrize("summarize", [-1, 1, 2, 3])
def test_format(check_op, summarize):
    inputs = [np.arange(70).reshape(5, 2, 7), np.float64([0.1, 1 / 3]), WORDS, string("a\n")]
    inputs += [np.array(True), zeros(0, 2), np.float16([0.1])]
    check_op(
        "StringFormat", inputs, template="<" + "{}, " * 7, placeholder="{}", summarize=summarize
    )


def test_summaries_have_the_same_bytes(check_op):
    (scalars,) = check_op("ScalarSummary", strings("loss", "zero", ""), np.float64([0.1, 0, 3]))
    values = np.random.default_rng(0).standard_normal((9, 50)).astype(np.float32)
    (histogram,) = check_op("HistogramSummary", string("weights"), values)
    check_op("HistogramSummary", string("none"), i32([]))
    check_op("HistogramSummary", string("zeros"), i32([0, 0]))
    check_op("MergeSummary", [scalars, histogram])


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


def test_printing_is_counted_and_bounded(capfd):
    with Daemon() as daemon, Session(Stub(daemon.address)) as session:
        printed = session.op("Print", i32(7), i32([1, 2]), message="seen: ", first_n=2)
        assert [session.run(printed) for _ in range(3)] == [7] * 3
        session.run(targets=[session.op("PrintV2", string("x" * 100_000))])
    assert capfd.readouterr().err == "seen: [1 2]\n" * 2 + "x" * 65536 + "...\n"


def test_timestamp(session):
    assert session.run(session.op("Timestamp")) == pytest.approx(time.time(), abs=60)


TAGGED = np.array(b"\n\x03\n\x01a", object)
REFUSED = [
    ("BAD_VALUE", "convert string: 1x", "StringToNumber", strings("1x")),
    ("BAD_ATTRIBUTE", "precision", "AsString", i32(1), {"precision": 2}),
    ("BAD_ATTRIBUTE", "placeholders", "StringFormat", i32(1), i32(2)),
    ("BAD_VALUE", "Nan in summary", "HistogramSummary", string("a"), np.float32([np.nan])),
    ("BAD_VALUE", "Duplicate tag a", "MergeSummary", TAGGED, TAGGED),
    ("BAD_VALUE", "Could not parse", "MergeSummary", string("\n\x7f")),
    ("SHAPE_MISMATCH", "one shape", "StringJoin", WORDS, WORDS[:1]),
    ("INDEX_OUT_OF_RANGE", "pos 6", "Substr", WORDS, i32(6), i32(1)),
    ("BAD_VALUE", "pattern", "StaticRegexFullMatch", WORDS, {"pattern": "("}),
    ("BAD_VALUE", "twice", "ReduceJoin", CUBE, i32([0, 0])),
    ("UNSUPPORTED", "standard error", "PrintV2", string("a"), {"output_stream": "file://x"}),
]


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case[2])
def test_refused(session, case):
    check_refused(session, *case)
