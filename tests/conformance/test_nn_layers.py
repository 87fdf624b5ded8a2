"""Activations, normalisations and losses, against TensorFlow."""

import numpy as np
import pytest

from tests.conformance.conftest import assert_same, tensorflow_results
from tests.support.arrays import FLOATS, check_refused, i32, i64, operand, sample, zeros

F16, _, F32, F64 = FLOATS
each_float = pytest.mark.parametrize("dtype", [F16, F32, F64], ids=str)


@each_float
def test_activations(check_op, dtype):
    x = np.append(operand(dtype, 37, 1, -8, 8), np.array([0, 6, -1], dtype)).reshape(5, 8)
    for op in ("Selu", "Softsign"):
        check_op(op, x)
    for name in ("Relu", "Relu6", "LeakyRelu", "Elu", "Selu", "Softplus", "Softsign"):
        check_op(f"{name}Grad", operand(dtype, x.shape, 2), x)
    check_op("LeakyReluGrad", x, x, alpha=1.5)
    check_op("ReluGrad", x[:0], x[:0])


@pytest.mark.parametrize("dtype", [F16, F32, np.dtype("int32")], ids=str)
def test_bias(check_op, dtype):
    for shape in [(3, 5), (2, 3, 19), (2, 3, 1, 4), (0, 3), (3, 0)]:
        x = sample(np.random.default_rng(0), shape, dtype)
        check_op("BiasAddV1", x, np.ones(shape[-1], dtype))
        for layout in ("NHWC", "NCHW"):
            check_op("BiasAddGrad", x, data_format=layout)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize(
    ("version", "dtype", "layout", "shape", "factor"),
    [
        ("", F32, "NHWC", (3, 5, 4, 7), 1.0),
        ("V2", F16, "NHWC", (2, 3, 3, 2), 1.0),
        ("V3", F32, "NHWC", (1, 1, 1, 3), 0.25),
        ("V3", F32, "NCHW", (3, 18, 4, 5), 0.25),
        ("V3", F32, "NDHWC", (2, 3, 2, 4, 5), 1.0),
    ],
)
def test_batch_norm(session, training, version, dtype, layout, shape, factor):
    def check(op, *inputs, **attrs):
        # What follows the first three outputs is private to each implementation.
        expected = tensorflow_results(op, inputs, attrs)
        for known in (True, False):
            feeds = {session.placeholder(x.dtype, x.shape if known else None): x for x in inputs}
            actual = session.run(session.multi_op(op, *feeds, **attrs), feeds)
            assert len(actual) == len(expected)
            for ours, theirs in zip(actual[:3], expected, strict=False):
                assert_same(ours, theirs, None)
        return actual

    x, gradient = operand(dtype, shape), operand(dtype, shape, 1, -1, 1)
    vectors = [operand(F32, shape[layout.index("C")], seed, 0.5, 2) for seed in range(4)]
    attrs = dict(epsilon=0.01, data_format=layout, is_training=training)
    outputs = check(f"FusedBatchNorm{version}", x, *vectors, exponential_avg_factor=factor, **attrs)
    check(f"FusedBatchNormGrad{version}", gradient, x, vectors[0], *outputs[3:], **attrs)


def test_batch_norm_needs_no_statistics_to_train(session):
    x, ones = operand(F32, (2, 3, 3, 2)), np.ones(2, F32)
    _, mean, *_ = session.run(session.multi_op("FusedBatchNormV3", x, ones, ones, *zeros(2, 0)))
    assert_same(mean, x.mean((0, 1, 2)), None)


@each_float
def test_losses(check_op, dtype):
    for batch, classes in [(5, 19), (1, 1), (0, 3)]:
        logits = operand(dtype, (batch, classes))
        labels = operand(dtype, logits.shape, 1, 0, 2 / classes)
        check_op("SoftmaxCrossEntropyWithLogits", logits, labels)
        for classes_of in (i32, i64):
            chosen = classes_of(np.arange(batch) * 7 % classes)
            check_op("SparseSoftmaxCrossEntropyWithLogits", logits, chosen)
        check_op("L2Loss", labels)
    for shapes in [((3, 1), (3, 4)), ((1, 4), (3, 4)), ((3, 4), (4,))]:
        check_op("SoftmaxCrossEntropyWithLogits", *(operand(dtype, s, 0, 0, 1) for s in shapes))


def test_in_top_k(check_op):
    scores = sample(np.random.default_rng(0), (40, 7), F32) // 8
    scores[3, 2], scores[4, 0] = np.nan, np.inf
    targets = np.arange(40) % 9 - 1
    for k in (0, 1, 3, 9):
        check_op("InTopKV2", scores, targets, i64(k))
    check_op("InTopK", scores, i32(targets), k=2)


@pytest.mark.parametrize("attrs", [{}, dict(depth_radius=2, bias=2.0, alpha=0.25, beta=0.75)])
def test_local_response(check_op, attrs):
    for shape in [(2, 3, 4, 19), (1, 2, 1, 1)]:
        x = operand(F32, shape)
        (y,) = check_op("LRN", x, **attrs)
        check_op("LRNGrad", operand(F32, shape, 1), x, y, **attrs)


@pytest.mark.parametrize("dtype", [F32, np.dtype("uint8")], ids=str)
def test_nth_element(check_op, dtype):
    for shape, n in [((1,), 0), ((3, 2, 41), 7), ((0, 3), 2)]:
        for reverse in (False, True):
            check_op("NthElement", operand(dtype, shape), i32(n), reverse=reverse)


def test_refusals(session):
    sparse = "SparseSoftmaxCrossEntropyWithLogits"
    check_refused(session, "INDEX_OUT_OF_RANGE", "valid range", sparse, zeros(2, 3), i32([0, 3]))
    check_refused(session, "BAD_VALUE", "below", "NthElement", zeros(2, 3), i32(3))
    check_refused(session, "BAD_SIZE", "one class", sparse, zeros(2, 0), i32([0, 0]))
    for phrase, *call in [
        ("first dimension", sparse, zeros(2, 3), i32([0])),
        ("same shape", "ReluGrad", zeros(1), zeros(3)),
        ("same channels", "FusedBatchNormV3", zeros(1, 2, 2, 3), *zeros(4, 1)),
        ("rank 2", "BiasAddGrad", zeros(3)),
    ]:
        check_refused(session, "SHAPE_MISMATCH", phrase, *call)
