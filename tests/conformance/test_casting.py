import numpy as np
import pytest

from tests.support.arrays import FLOATS, NUMBERS, operand, special_floats
from tests.support.raw_client import fails

TYPES = [*NUMBERS, "bool"]


@pytest.mark.parametrize("source", TYPES)
def test_cast_to_every_type(check_op, source):
    for target in TYPES:
        low = 0 if np.dtype(target).kind == "u" else -100
        x = operand(source, (3, 47), low=low, high=100)
        x[0, 0] = 0
        check_op("Cast", x, DstT=np.dtype(target), tolerance=0)


@pytest.mark.parametrize("target", [*FLOATS, "bool"])
def test_cast_of_special_floats(check_op, target):
    check_op("Cast", special_floats("float32"), DstT=np.dtype(target), tolerance=0)


@pytest.mark.parametrize("target", ["int8", "uint8", "int32", "int64", "uint64"])
def test_cast_to_an_integer_stays_within_range(check_op, target):
    limits = np.iinfo(target)
    x = np.array([np.nan, np.inf, 1e30, -np.inf, -1e30, -0.9], np.float32)
    expected = np.array([0, limits.max, limits.max, limits.min, limits.min, 0], target)
    check_op("Cast", x, DstT=np.dtype(target), expected=expected)


def test_cast_refuses_strings_and_truncation(session):
    with fails("TYPE_MISMATCH"):
        session.op("Cast", np.array(b"1", object), DstT=np.dtype("int32"))
    with fails("BAD_ATTRIBUTE", "string"):
        session.op("Cast", np.int32(1), DstT=np.dtype(object))
    with fails("UNSUPPORTED", "Truncate"):
        session.op("Cast", np.float32(1), DstT=np.dtype("float16"), Truncate=True)


@pytest.mark.parametrize(
    ("value", "dtype"),
    [(np.int64(10), dtype) for dtype in NUMBERS]
    + [(np.float64(0.1), dtype) for dtype in FLOATS]
    + [
        (np.float64(-3), "int8"),
        (np.int64(2**63 - 1), "uint64"),
        (np.uint64(2**64 - 1), "uint64"),
        (np.True_, "float32"),
        (np.int64(1), "bool"),
        (np.array([[1, 2]]), "uint8"),
    ],
)
def test_const_like_needs_only_the_type(session, value, dtype):
    result = session.run(session.op("ConstLike", session.placeholder(dtype), value=value))
    np.testing.assert_array_equal(result, value.astype(dtype), strict=True)


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (np.float64(0.5), "int32"),
        (np.int64(300), "uint8"),
        (np.int64(-1), "uint64"),
        (np.uint64(2**63), "int64"),
        (np.float64(2**63), "int64"),
        (np.float64("nan"), "int32"),
        (np.int64(2), "bool"),
    ],
)
def test_const_like_refuses_what_the_type_cannot_hold(session, value, dtype):
    with fails("TYPE_MISMATCH", dtype, "cannot hold"):
        session.op("ConstLike", session.placeholder(dtype), value=value)
