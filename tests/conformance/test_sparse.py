"""Ops on sparse tensors."""

import numpy as np
import pytest

from tests.support.arrays import STRING, check_refused, i32, i64, sample, zeros


def sparse(shape, dtype, count=9):
    """Indices in no order, values and the shape."""
    rng = np.random.default_rng(0)
    positions = rng.permutation(np.prod(shape))[:count]
    return np.stack(np.unravel_index(positions, shape), 1), sample(rng, count, dtype), i64(shape)


@pytest.mark.parametrize("count", [0, 9])
@pytest.mark.parametrize("dtype", [np.dtype("float32"), np.dtype("int64"), STRING], ids=str)
def test_arranging(check_op, dtype, count):
    indices, values, shape = sparse((11, 3, 4), dtype, count)
    default = sample(np.random.default_rng(1), (), dtype)
    check_op("SparseToDense", indices, shape, values, default, validate_indices=False)
    ordered, _ = check_op("SparseReorder", indices, values, shape)
    check_op("SparseToDense", ordered, shape, values, default)
    check_op("SparseReshape", indices, shape, i64([-1, 6]))
    check_op("SparseFillEmptyRows", indices, values, shape, default)


def test_short_forms_of_indices(check_op):
    check_op("SparseToDense", i32([1, 3]), i32([5]), np.float32(7), np.float32(-1))
    check_op("SparseToDense", i32(2), i32([5]), np.array(True), np.array(False))


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
def test_arithmetic(check_op, dtype):
    rng = np.random.default_rng(2)
    a = sparse((5, 7), dtype)
    check_op("SparseTensorDenseMatMul", *a, sample(rng, (7, 37), dtype))
    check_op(
        "SparseTensorDenseMatMul", *a, sample(rng, (3, 5), dtype), adjoint_a=True, adjoint_b=True
    )
    check_op("SparseTensorDenseAdd", *a, sample(rng, (5, 7), dtype))
    for axes in ([], [1], [-1, 0], [0, 1, 2]):
        check_op("SparseReduceSum", *sparse((3, 4, 2), dtype), i32(axes), keep_dims=len(axes) == 1)
    check_op("SparseFillEmptyRowsGrad", i64([3, 0, 1]), sample(rng, 6, dtype))


OUTSIDE = i64([[0, 2]]), zeros(1), i64([2, 2])
REFUSED = [
    ("BAD_VALUE", "out of order", "SparseToDense", i32([1, 0]), i32([2]), zeros(), zeros()),
    ("BAD_VALUE", "repeated", "SparseToDense", i32([1, 1]), i32([2]), zeros(), zeros()),
    ("INDEX_OUT_OF_RANGE", "", "SparseTensorDenseMatMul", *OUTSIDE, zeros(2, 3)),
    ("SHAPE_MISMATCH", "", "SparseTensorDenseMatMul", *OUTSIDE, zeros(3, 3)),
    ("INDEX_OUT_OF_RANGE", "", "SparseTensorDenseAdd", *OUTSIDE, zeros(2, 2)),
    ("INDEX_OUT_OF_RANGE", "", "SparseFillEmptyRows", i64([[2, 0]]), *OUTSIDE[1:], zeros()),
    ("SHAPE_MISMATCH", "cannot reshape", "SparseReshape", i64([[0, 1]]), i64([2, 2]), i64([3, -1])),
    ("SHAPE_MISMATCH", "indices", "SparseReorder", i64([[0, 1]]), zeros(2), i64([2, 2])),
]


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case[2])
def test_refused(session, case):
    check_refused(session, *case)
