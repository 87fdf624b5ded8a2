"""Einsum, and the ops on vectors and matrices that build on the basic decompositions."""

import numpy as np
import pytest

from tests.support.arrays import FLOATS, check_refused, i32, operand, zeros

wide_floats = pytest.mark.parametrize("dtype", FLOATS[2:], ids=str)
DIMS = {"a": 2, "b": 3, "c": 4, "d": 5, "e": 0, "_": 2}


@pytest.mark.parametrize(
    "equation",
    "ab,bc->ac abc,cd->abd abc,adc->bad _ab,_bc->_ac a,b->ba ab,ab-> aa->a aba->b a->aa".split()
    + "ab->bab ae,eb->ab _a->a_ ,a->a abc,d->ca".split(),
)
def test_einsum(check_op, equation):
    terms = equation.split("->")[0].split(",")
    inputs = [operand(FLOATS[3], [DIMS[x] for x in term], i) for i, term in enumerate(terms)]
    check_op("Einsum", inputs, equation=equation.replace("_", "..."))


@wide_floats
def test_vectors(check_op, dtype):
    a, b = operand(dtype, (2, 4, 3), 1), operand(dtype, (2, 4, 3), 2)
    check_op("Cross", a, b)
    check_op("EuclideanNorm", a, i32([0, -1]), keep_dims=True)
    check_op("EuclideanNorm", a.astype(np.int32), i32(1))


@wide_floats
def test_factors(check_op, dtype):
    for size in (0, 1, 6):
        matrices = operand(dtype, (2, size, size))
        check_op("LogMatrixDeterminant", matrices)
        check_op("Lu", matrices)
    check_op("LogMatrixDeterminant", np.ones((2, 2), dtype))


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize("shape", [(7, 3), (3, 7), (0, 2)], ids=str)
def test_least_squares(check_op, shape, fast):
    matrix, rhs = operand(FLOATS[3], (2, *shape), 1), operand(FLOATS[3], (2, shape[0], 4), 2)
    # For no equations, TensorFlow may leave its result uninitialised.
    expected = None if matrix.size else np.zeros((2, shape[1], 4))
    check_op("MatrixSolveLs", matrix, rhs, np.float64(0.5), fast=fast, expected=expected)


REFUSED = [
    ("BAD_ATTRIBUTE", "does not fit", "Einsum", zeros(2), {"equation": "ab->a"}),
    ("SHAPE_MISMATCH", "", "Einsum", zeros(2), zeros(3), {"equation": "a,a->"}),
    ("SHAPE_MISMATCH", "", "Einsum", zeros(2, 3), {"equation": "aa->a"}),
    ("SHAPE_MISMATCH", "", "Einsum", zeros(2, 3), zeros(3, 2), {"equation": "ab,ab->"}),
    ("SHAPE_MISMATCH", "", "Cross", zeros(2), zeros(2)),
    ("BAD_VALUE", "not invertible", "Lu", zeros(2, 2)),
]


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case[2])
def test_refused(session, case):
    check_refused(session, *case)
