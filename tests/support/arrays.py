"""Inputs for ops, and checks for those that move data, where results must be exact."""

import ml_dtypes
import numpy as np
import pytest

from tests.support.raw_client import fails

FLOATS = [np.dtype(t) for t in ("float16", ml_dtypes.bfloat16, "float32", "float64")]
INTEGERS = [np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
SIGNED = INTEGERS[:4]
NUMBERS = FLOATS + INTEGERS
STRING = np.dtype(object)
VALUES = NUMBERS + [np.dtype(bool), STRING]
INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1

every_type = pytest.mark.parametrize("dtype", VALUES, ids=str)


def i32(value):
    return np.array(value, np.int32)


def i64(value):
    return np.array(value, np.int64)


def zeros(*shape):
    return np.zeros(shape, np.float32)


def sample(rng, shape, dtype):
    """Small whole numbers, which every type holds and adds exactly, or strings of any length."""
    numbers = np.asarray(rng.integers(0, 2 if dtype == np.bool_ else 50, shape))
    if dtype != STRING:
        return numbers.astype(dtype)
    return np.array([b"%d" % n * (n % 13) for n in numbers.flat], object).reshape(shape)


def operand(dtype, shape, seed=0, low=-4, high=4):
    """Floats lie between the bounds, and integers anywhere in their type's range."""
    random = np.random.default_rng(seed)
    if dtype == "bool":
        return np.asarray(random.random(shape) < 0.5)
    if dtype in FLOATS:
        return np.asarray(random.uniform(low, high, shape)).astype(dtype)
    limits = np.iinfo(dtype)
    return np.asarray(random.integers(limits.min, limits.max, shape, dtype, endpoint=True))


def special_floats(dtype):
    """Neither these nor their quotients are denormal, which TensorFlow would flush to zero."""
    positive = [0, 0.5, 1, 1.5, 2, 2.5, 3, 7, 1e-18, 1e18, np.inf]
    return np.array([*positive, *(-float(x) for x in positive), np.nan], dtype)


def odd_shapes(rng, count, least_rank=0):
    """Shapes of up to 5 axes. The first is empty."""
    for i in range(count):
        rank = rng.integers(max(least_rank, i == 0), 6)
        shape = rng.choice([1, 2, 3, 5, 7, 18] if rank < 4 else [1, 2, 3, 5], rank)
        if i == 0:
            shape[rng.integers(rank)] = 0
        yield tuple(int(dim) for dim in shape)


def samples(dtype, count=4, least_rank=0):
    """Arrays of odd shapes, each with the generator that a test may go on drawing from."""
    rng = np.random.default_rng(VALUES.index(dtype))
    return [(rng, sample(rng, shape, dtype)) for shape in odd_shapes(rng, count, least_rank)]


def strided(session, array):
    """A tensor that equals `array`, but is a reversed and transposed view. Also its feeds."""
    axes = np.arange(array.ndim)
    stored = session.placeholder(array.dtype)
    view = session.op("Transpose", session.op("ReverseV2", stored, axes[:1]), axes[::-1])
    return view, {stored: array.T[::-1] if array.ndim else array}


def check_refused(session, reason, phrase, op, *inputs):
    """The op fails on constants, and on feeds of which the graph knows only the type.

    A dict after the inputs holds the attributes.
    """
    *inputs, attrs = inputs if inputs and isinstance(inputs[-1], dict) else (*inputs, {})
    with fails(reason, phrase):
        session.run(session.multi_op(op, *inputs, **attrs))
    feeds = {session.placeholder(x.dtype): x for x in inputs}
    with fails(reason, phrase):
        session.run(session.multi_op(op, *feeds, **attrs), feeds)


def inferred_shape(session, op, *inputs, **attrs):
    """An input is an array, or the shape of an int32 placeholder."""
    tensors = [x if isinstance(x, np.ndarray) else session.placeholder("int32", x) for x in inputs]
    return session.shape(session.op(op, *tensors, **attrs))
