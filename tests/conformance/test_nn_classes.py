"""Candidate sampling and connectionist temporal classification, against TensorFlow."""

import numpy as np
import pytest

from tests.support.arrays import check_refused, i32, i64, operand, zeros

TRUE_CLASSES = i64([[0, 3], [7, 3], [19, 1]])


@pytest.mark.parametrize("unique", [False, True])
@pytest.mark.parametrize("op", ["UniformCandidateSampler", "LogUniformCandidateSampler"])
def test_samplers_draw_the_same_classes(session, op, unique):
    import tensorflow.compat.v1 as tf

    attrs = dict(num_true=2, num_sampled=150, unique=unique, range_max=201, seed=5, seed2=6)
    ours = session.multi_op(op, TRUE_CLASSES, **attrs)
    with tf.Graph().as_default(), tf.Session() as oracle:
        theirs = getattr(tf.raw_ops, op)(true_classes=TRUE_CLASSES, **attrs)
        for _ in range(2):
            for actual, expected in zip(session.run(ours), oracle.run(theirs), strict=True):
                np.testing.assert_allclose(actual, expected, 1e-5, strict=True)


def test_fixed_unigrams(session):
    attrs = dict(num_true=1, range_max=5, num_reserved_ids=1, unigrams=[1.0, 0.0, 16.0, 9.0])
    attrs |= dict(distortion=0.5, seed=1)
    op, true = "FixedUnigramCandidateSampler", i64([[0], [3]])
    drawn, of_true, of_drawn = session.run(
        session.multi_op(op, true, num_sampled=8000, unique=False, **attrs)
    )
    expected = np.array([0, 1000, 0, 4000, 3000])
    np.testing.assert_allclose(np.bincount(drawn), expected, 0.1)
    np.testing.assert_allclose(of_true, expected[true])
    np.testing.assert_allclose(of_drawn, expected[drawn])
    check_refused(session, "BAD_VALUE", "only 3", op, true, dict(attrs, num_sampled=4, unique=True))


def test_all_candidates_and_hits(check_op):
    check_op("AllCandidateSampler", TRUE_CLASSES, num_true=2, num_sampled=20, unique=True)
    for sampled in ([3, 5, 19, 3], [2]):
        check_op("ComputeAccidentalHits", TRUE_CLASSES, i64(sampled), num_true=2)


def sparse(rows):
    indices = [(i, j) for i, row in enumerate(rows) for j in range(len(row))]
    return i64(indices), i32([label for row in rows for label in row])


@pytest.mark.parametrize("merge", [False, True])
@pytest.mark.parametrize("collapse", [False, True])
def test_ctc_loss(check_op, merge, collapse):
    rows = [[0, 1, 1, 2], [3], [2, 2, 2], [1, 0, 4, 4], [0, 1, 2], [3, 1], [1]]
    attrs = dict(preprocess_collapse_repeated=collapse, ctc_merge_repeated=merge)
    attrs["ignore_longer_outputs_than_inputs"] = True
    logits = operand(np.dtype("float32"), (9, len(rows), 5), 0, -2, 2)
    check_op("CTCLoss", logits, *sparse(rows), i32([9, 1, 3, 7, 2, 4, 0]), **attrs)


@pytest.mark.parametrize("attrs", [{}, {"merge_repeated": True, "blank_index": 1}])
def test_greedy_decoding(check_op, attrs):
    logits = operand(np.dtype("float64"), (11, 4, 3))
    check_op("CTCGreedyDecoder", logits, i32([11, 0, 5, 1]), **attrs)


def test_ctc_refusals(session):
    for phrase, rows, length in [
        ("not enough time", [[0, 1, 0]], 2),
        ("labels must", [[2, 0]], 4),
        ("labels must", [[-1]], 4),
        ("no labels", [[2]], 4),
        ("a length", [[0]], 5),
    ]:
        operands = zeros(4, 1, 3), *sparse(rows), i32([length])
        check_refused(session, "BAD_VALUE", phrase, "CTCLoss", *operands)
