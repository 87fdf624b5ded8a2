"""TakeAlongAxis against NumPy, since TensorFlow has no such op."""

import numpy as np
import pytest

from tests.support.raw_client import fails


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32, np.int64, object])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_each_element_size_and_axis(check_op, dtype, axis):
    params = np.arange(60).reshape(3, 4, 5)
    params = params.astype("S2").astype(object) if dtype is object else params.astype(dtype)
    shape = list(params.shape)
    limit, shape[axis] = shape[axis], 7
    indices = np.random.default_rng(1).integers(-limit, limit, shape)
    expected = np.take_along_axis(params, indices, axis)
    check_op("TakeAlongAxis", params, indices, axis=axis, expected=expected)


def test_views_as_operands(session):
    generator = np.random.default_rng(2)
    params, row = generator.normal(size=(301, 203)), generator.integers(0, 301, 77, np.int32)
    x, i = session.placeholder(params.dtype), session.placeholder(row.dtype)
    views = session.op("Transpose", x, [1, 0]), session.op("BroadcastTo", i, [200, 77])
    taken = session.run(session.op("TakeAlongAxis", *views, axis=1), {x: params, i: row})
    np.testing.assert_array_equal(taken, params.T[:200, row])


@pytest.mark.parametrize(
    ("params", "indices", "reason"),
    [
        (np.ones((2, 3)), [[3]], "INDEX_OUT_OF_RANGE"),
        (np.ones((2, 3)), [[-4]], "INDEX_OUT_OF_RANGE"),
        (np.ones((2, 0)), [[0]], "INDEX_OUT_OF_RANGE"),
        (np.ones((2, 3)), [[0], [0], [0]], "SHAPE_MISMATCH"),
        (np.ones((2, 3)), [0], "SHAPE_MISMATCH"),
    ],
)
def test_indices_that_do_not_fit(session, params, indices, reason):
    with fails(reason):
        session.run(session.op("TakeAlongAxis", params, indices, axis=1))
