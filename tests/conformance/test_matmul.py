"""MatMul and BatchMatMulV2, against TensorFlow and NumPy."""

import itertools

import grpc
import ml_dtypes
import numpy as np
import pytest

from tests.support.raw_client import fails

FLAGS = list(itertools.product([False, True], repeat=2))


def normal(shape, dtype=np.float32, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def transposed_if(flag, array):
    return np.swapaxes(array, -1, -2).copy() if flag else array


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("transpose_a", "transpose_b"), FLAGS)
@pytest.mark.parametrize("size", [(1, 1, 1), (1, 45, 130), (130, 45, 1), (3, 4, 5), (37, 29, 101)])
def test_matmul(check_op, size, transpose_a, transpose_b, dtype):
    a = transposed_if(transpose_a, normal(size[:2], dtype))
    b = transposed_if(transpose_b, normal(size[1:], dtype, seed=1))
    check_op("MatMul", a, b, transpose_a=transpose_a, transpose_b=transpose_b)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_narrow_floats_round_once(check_op, dtype):
    a, b = normal((9, 40), dtype), normal((40, 21), dtype)
    check_op("MatMul", a, b, expected=(a.astype(np.float64) @ b.astype(np.float64)).astype(dtype))


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"])
def test_integers_wrap(check_op, dtype):
    limits = np.iinfo(dtype)
    a, b = (
        np.random.default_rng(1).integers(limits.min, limits.max, shape, dtype)
        for shape in [(11, 19), (19, 35)]
    )
    check_op("MatMul", a, b, expected=a @ b)


@pytest.mark.parametrize(("adj_x", "adj_y"), FLAGS)
@pytest.mark.parametrize(
    ("x_batch", "y_batch"),
    [((), ()), ((3,), (3,)), ((2, 3), ()), ((), (2,)), ((2, 1), (3,)), ((0, 2), (1,))],
)
def test_batches_broadcast(check_op, x_batch, y_batch, adj_x, adj_y):
    x = transposed_if(adj_x, normal((*x_batch, 5, 18)))
    y = transposed_if(adj_y, normal((*y_batch, 18, 23), seed=1))
    check_op("BatchMatMulV2", x, y, adj_x=adj_x, adj_y=adj_y)


@pytest.mark.parametrize("size", [(0, 3, 4), (3, 0, 4), (3, 4, 0)])
def test_empty_operands(check_op, size):
    check_op("MatMul", normal(size[:2]), normal(size[1:]))


def test_nan_and_infinity_reach_only_their_rows_and_columns(check_op):
    a, b = normal((20, 33)), normal((33, 50))
    a[3, 32], a[7, 0], b[5, 49] = np.inf, np.nan, -np.inf
    check_op("MatMul", a, b)


@pytest.mark.parametrize("constant", [False, True])
def test_a_large_product_is_within_the_bound_of_its_rounding(session, constant):
    a, b = normal((300, 1100)), normal((1100, 530))
    feeds = {session.placeholder(x.dtype): x for x in ([a] if constant else [a, b])}
    product = session.run(session.op("MatMul", *feeds, *([b] if constant else [])), feeds)
    assert (np.abs(product - a.astype(np.float64) @ b) < 1e-6 * (np.abs(a) @ np.abs(b))).all()


def test_operands_may_be_views(session):
    array = normal((2, 21, 3, 16))
    x = session.placeholder(np.float32)
    heads = session.op("Transpose", x, [0, 2, 1, 3])
    backwards = session.op("ReverseV2", heads, [2, 3])
    product = session.run(session.op("BatchMatMulV2", heads, backwards, adj_y=True), {x: array})
    expected = np.einsum("bihd,bjhd->bhij", array, array[:, ::-1, :, ::-1])
    np.testing.assert_allclose(product, expected, rtol=1e-5, atol=1e-5)


def test_inferred_shapes(session):
    def shape(op, a, b, **attrs):
        inputs = [session.placeholder(np.float32, shape) for shape in (a, b)]
        inferred = session.shape(session.op(op, *inputs, **attrs))
        return inferred and list(inferred)

    assert shape("MatMul", None, None) == [None, None]
    assert shape("MatMul", None, [7, 3], transpose_b=True) == [None, 7]
    assert shape("BatchMatMulV2", [None, 1, 2, None], [4, 3, 5]) == [None, 4, 2, 5]
    assert shape("BatchMatMulV2", None, [3, 5]) is None


@pytest.mark.parametrize(
    ("op", "a", "b", "phrase"),
    [
        ("MatMul", (2, 3), (4, 5), "inner dimensions are 3 and 4"),
        ("MatMul", (2, 2, 3), (3, 5), "rank 2"),
        ("BatchMatMulV2", (3,), (3, 5), "rank 2 or more"),
        ("BatchMatMulV2", (2, 2, 3), (3, 3, 5), "do not broadcast"),
    ],
)
def test_shapes_that_do_not_fit(session, op, a, b, phrase):
    with fails("SHAPE_MISMATCH", phrase):
        session.op(op, normal(a), normal(b))
    feeds = {session.placeholder(np.float32): normal(shape) for shape in (a, b)}
    product = session.op(op, *feeds)
    with fails("SHAPE_MISMATCH", phrase, node=product):
        session.run(product, feeds)


def test_a_result_too_large_to_count_or_to_hold(session):
    for side, reason in [(2**40, "BAD_SIZE"), (2**20, "OUT_OF_MEMORY")]:
        with fails(reason):
            empty = np.zeros((side, 0), np.float32)
            session.run(session.op("MatMul", empty, empty, transpose_b=True))


def test_a_deadline_stops_a_product_that_would_take_hours(session):
    x = session.placeholder(np.float32)
    wide = session.op("BroadcastTo", x, np.int64([64, 2**40]))
    product = session.op("MatMul", wide, wide, transpose_b=True)
    with pytest.raises(grpc.RpcError) as caught:
        session.run(product, {x: np.float32(1)}, timeout=0.1)
    assert caught.value.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    assert session.run(session.op("Neg", x), {x: np.float32(1)}) == -1
