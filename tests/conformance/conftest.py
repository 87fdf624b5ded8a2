import inspect
from collections import ChainMap

import numpy as np
import pytest

from tests.support.arrays import strided

# Relative and absolute, for results of about the size of 1. Other types must be equal.
TOLERANCES = {"float16": 2e-3, "bfloat16": 1.6e-2, "float32": 1e-5, "float64": 1e-12}


def tensorflow_results(op, inputs, attrs):
    import tensorflow as tf

    function = getattr(tf.raw_ops, op)
    names = [name for name in inspect.signature(function).parameters if name not in attrs]
    # Given arrays, an op would narrow them to its default type.
    inputs = tf.nest.map_structure(tf.constant, inputs)
    results = function(**dict(zip(names, inputs, strict=False)), **attrs)
    results = results if isinstance(results, list | tuple) else [results]
    return [np.asarray(r.numpy(), object if r.dtype == tf.string else None) for r in results]


def assert_same(actual, expected, tolerance):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if tolerance is None:
        tolerance = TOLERANCES.get(expected.dtype.name)
    if expected.dtype.name not in TOLERANCES:
        np.testing.assert_array_equal(actual, expected)
    else:
        wide = [array.astype(np.float64) for array in (actual, expected)]
        np.testing.assert_allclose(*wide, rtol=tolerance, atol=tolerance)


def flatten(inputs):
    return [np.asarray(x) for arg in inputs for x in (arg if isinstance(arg, list) else [arg])]


def admits(shape, array):
    return shape is None or all(a in (None, b) for a, b in zip(shape, array.shape, strict=True))


@pytest.fixture
def check_op(session):
    """Runs one op on the daemon and compares it with tf.raw_ops, or with `expected`.

    Inputs are arrays, or lists of them for a list input. The op runs on constants, and on
    placeholders of known shape, known rank and unknown rank; the shapes that were inferred must
    fit the results each time. Returns the results.
    """

    def check(op, *inputs, expected=None, tolerance=None, **attrs):
        if expected is None:
            expected = tensorflow_results(op, inputs, attrs)
        expected = [np.asarray(e) for e in (expected if isinstance(expected, list) else [expected])]
        flat = flatten(inputs)
        for known in (lambda x: x.shape, lambda x: [None] * x.ndim, lambda x: None, None):
            feeds = {session.placeholder(x.dtype, known(x)): x for x in flat} if known else {}
            outputs = session.multi_op(op, *(feeds or flat), **attrs)
            results = session.run(outputs, feeds)
            for output, actual, wanted in zip(outputs, results, expected, strict=True):
                assert_same(actual, wanted, tolerance)
                assert admits(session.shape(output), actual)
        return results

    return check


@pytest.fixture
def check_exact(check_op, session):
    """`check_op` without any tolerance, and then again with every input a strided view."""

    def check(op, *inputs, expected=None, **attrs):
        expected = check_op(op, *inputs, expected=expected, tolerance=0, **attrs)
        views, feeds = zip(*(strided(session, x) for x in flatten(inputs)), strict=True)
        results = session.run(session.multi_op(op, *views, **attrs), ChainMap(*feeds))
        for actual, wanted in zip(results, expected, strict=True):
            assert_same(actual, wanted, 0)

    return check
