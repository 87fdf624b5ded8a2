"""The stateless random ops, and those with parameters, draw what TensorFlow's do."""

import numpy as np
import pytest

from tests.support.arrays import FLOATS, STRING, check_refused, i32, i64, operand, sample, zeros

SHAPE, SEED = i32([5, 7]), i64([3, -4])
KEYED = np.uint64([2**63 + 5]), np.uint64([77, 2**40]), i32(1)


def test_keys_and_counters(check_op):
    check_op("StatelessRandomGetKeyCounter", SEED)
    check_op("StatelessRandomGetKeyCounterAlg", i32([1, -2]))


@pytest.mark.parametrize("dtype", [FLOATS[0], *FLOATS[2:]], ids=str)
def test_stateless_floats(check_op, dtype):
    check_op("StatelessTruncatedNormal", SHAPE, SEED, dtype=dtype)
    for op in ("StatelessRandomUniformV2", "StatelessRandomNormalV2", "StatelessTruncatedNormalV2"):
        check_op(op, SHAPE, *KEYED, dtype=dtype)


@pytest.mark.parametrize("dtype", [np.dtype("int32"), np.dtype("int64")], ids=str)
def test_stateless_integers(check_op, dtype):
    bounds = np.array(-7, dtype), np.array(1000, dtype)
    for version, seeding in [("", [SEED]), ("V2", KEYED)]:
        check_op("StatelessRandomUniformInt" + version, SHAPE, *seeding, *bounds)
        for bits in (dtype, np.dtype(f"u{dtype}")):
            check_op("StatelessRandomUniformFullInt" + version, SHAPE, *seeding, dtype=bits)
    check_op("StatelessMultinomial", operand(FLOATS[2], (3, 9)), i32(6), SEED, output_dtype=dtype)


STATEFUL = [
    ("RandomShuffle", {"value": np.arange(10)}),
    ("RandomShuffle", {"value": sample(np.random.default_rng(0), (5, 2), STRING)}),
    ("RandomShuffle", {"value": zeros()}),
    ("Multinomial", {"logits": np.float32([[0, -np.inf, 2], [1, 1, 0]]), "num_samples": i32(9)}),
    ("Multinomial", {"logits": operand(FLOATS[3], (2, 5)), "num_samples": i32(3)}),
    ("RandomGamma", {"shape": SHAPE, "alpha": np.float64([0.3, 1, 2.5, 40])}),
    ("RandomPoissonV2", {"shape": SHAPE, "rate": np.float64([0, 0.3, 9, 10, 500])}),
    ("RandomPoissonV2", {"shape": SHAPE, "rate": np.float32([2, 30])}),
]


@pytest.mark.parametrize("op, inputs", STATEFUL, ids=[op for op, _ in STATEFUL])
def test_successive_runs(session, op, inputs):
    import tensorflow as tf

    ours = session.op(op, *inputs.values(), seed=5, seed2=6)
    with tf.Graph().as_default(), tf.compat.v1.Session() as oracle:
        theirs = getattr(tf.raw_ops, op)(**inputs, seed=5, seed2=6)
        for _ in range(3):
            same = np.testing.assert_allclose if op == "RandomGamma" else np.testing.assert_equal
            same(session.run(ours), oracle.run(theirs))


def test_bad_parameters_end(session):
    bad = np.float32([np.nan, -1, np.inf])
    for op, attrs in [("RandomGamma", {}), ("RandomPoissonV2", {"dtype": bad.dtype})]:
        drawn = session.run(session.op(op, i32([]), bad, **attrs))
        np.testing.assert_equal(drawn, [np.nan, np.nan, np.inf])


def test_refused(session):
    check_refused(
        session, "BAD_VALUE", "Philox", "StatelessRandomNormalV2", SHAPE, *KEYED[:2], i32(2)
    )
    check_refused(session, "SHAPE_MISMATCH", "no classes", "Multinomial", zeros(2, 0), i32(1))
