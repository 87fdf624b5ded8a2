"""Element-wise functions beyond the basic ones."""

import math

import numpy as np
import pytest

from tests.support.arrays import FLOATS, INTEGERS, check_refused, operand, special_floats

WIDE = FLOATS[2:]


@pytest.mark.parametrize(
    "op", "Asin Acos Atan Sinh Cosh Asinh Acosh Atanh Erfc Erfinv Ndtri Lgamma Digamma Rint".split()
)
def test_unary(check_op, op):
    for dtype in WIDE:
        check_op(op, operand(dtype, (3, 37), 1, -1, 1))
        check_op(op, operand(dtype, 41, 2, 1, 30))
        x = special_floats(dtype)
        # TensorFlow takes the logarithm of a sum that has cancelled to zero.
        check_op(op, x[x > -1e18] if op == "Acosh" else x)


@pytest.mark.parametrize("op", ["Erfc", "Lgamma", "Digamma"])
def test_half_precision(check_op, op):
    check_op(op, operand(FLOATS[0], 50, 1, 0.5, 4))


@pytest.mark.parametrize("dtype", WIDE, ids=str)
def test_binary(check_op, dtype):
    a, x = operand(dtype, (5, 1), 1, 1.5, 6), operand(dtype, 7, 2, 0.5, 8)
    for op in ("Zeta", "Igamma", "Igammac", "IgammaGradA"):
        check_op(op, a, x)
    check_op("RandomGammaGrad", a, x)
    check_op("Polygamma", np.arange(4, dtype=dtype)[:, None], x)
    check_op("ApproximateEqual", x, x + np.arange(7, dtype=dtype) * 3e-6)


def test_erfc_keeps_its_digits_in_the_tail(session):
    x = np.linspace(-4, 9, 1001, dtype=np.float32)
    exact = [math.erfc(number) for number in x.tolist()]
    np.testing.assert_allclose(session.run(session.op("Erfc", x)), exact, rtol=5e-6)


def test_zeta_refuses_an_endless_series(session):
    check_refused(session, "UNSUPPORTED", "below", "Zeta", np.array(2.0), np.array(-1e15 + 0.5))


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_bits(check_op, dtype):
    x = operand(dtype, (9, 1))
    counts = np.array([-1, 0, 1, 7, 8, 15, 31, 33, 63, 64, 100]).astype(dtype)
    check_op("Invert", x)
    check_op("LeftShift", x, counts)
    check_op("RightShift", x, counts)


def test_a_pole_of_an_order_that_no_integer_holds(check_op):
    check_op("Zeta", np.float64([1e19, 1e300]), np.float64([0, -3]), expected=np.full(2, np.inf))
