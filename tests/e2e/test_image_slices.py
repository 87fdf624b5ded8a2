"""A large batch goes through a stretch of layers a few images at a time, to the same results."""

import numpy as np
import pytest

from tests.support.raw_client import Session, fails

RANDOM = np.random.default_rng(9)
CHANNELS, SIDE = 5, 83  # One image is a slice.


def floats(*shape):
    return RANDOM.standard_normal(shape, np.float32)


FILTER, IMAGES = floats(CHANNELS, CHANNELS, 3, 3) / 8, floats(33, CHANNELS, SIDE, SIDE)
IMAGES[1, 2, 3, :3] = np.nan, np.inf, -np.inf
BY_IMAGE = floats(len(IMAGES), 1, 1, 1)


def convolve(s, x):
    return s.op("Convolution", x, FILTER, padding="SAME")


def pool(s, x):
    return s.op("Pool", x, reduction="max", ksize=[9, 9], strides=[9, 9])


def branches(s, x, other):
    y = convolve(s, x)
    gate = s.op("Sigmoid", s.op("Mean", y, [2, 3], keep_dims=True))
    joined = s.op("ConcatV2", s.op("AddV2", s.op("Mul", y, gate), other), x, 1)
    return [gate, s.op("Transpose", pool(s, joined), [0, 2, 3, 1]), s.op("Max", x, [0, 1])]


def across_images(op, *operands, **attrs):
    def build(s, x, _):
        mixed = s.op(op, s.op("Tanh", s.op("Neg", pool(s, convolve(s, x)))), *operands, **attrs)
        return [s.op("Tanh", mixed)]

    return build


@pytest.mark.parametrize(
    ("build", "other", "batch"),
    [
        (branches, BY_IMAGE, None),
        (branches, BY_IMAGE, len(IMAGES)),
        (branches, BY_IMAGE[:1], None),
        (branches, floats(SIDE), None),
        (across_images("Mul", BY_IMAGE), BY_IMAGE, None),
        (across_images("Sum", [-4], keep_dims=True), BY_IMAGE, None),
        (across_images("Transpose", [1, 0, 2, 3]), BY_IMAGE, None),
        (across_images("ConcatV2", floats(1, CHANNELS, 9, 9), 0), BY_IMAGE, None),
        (across_images("PadV2", [[0, 1], [0, 0], [0, 0], [0, 0]], np.float32(1)), BY_IMAGE, None),
    ],
)
def test_slices_change_no_result(session, unoptimised, build, other, batch):
    results = []
    for s in session, unoptimised:
        x = s.placeholder(np.float32, [batch, *IMAGES.shape[1:]])
        y = s.placeholder(np.float32, [None] * other.ndim)
        results.append(s.run(build(s, x, y), {x: s.upload(IMAGES), y: other}))
    for actual, expected in zip(*results, strict=True):
        np.testing.assert_allclose(actual, expected, 1e-5, 1e-5, strict=True)


@pytest.mark.parametrize("disabled", [[], ["images"]])
def test_a_trace_shows_each_slice(stub, disabled):
    with Session(stub, disabled_passes=disabled) as s:
        x = s.placeholder(np.float32, IMAGES.shape)
        events = s.trace([pool(s, convolve(s, x))], {x: s.upload(IMAGES)})
        assert (len(events) == 2) == bool(disabled)


def test_an_error_gives_the_shape_of_the_whole_batch(session):
    x = session.placeholder(np.float32, [None] * 4)
    with fails("SHAPE_MISMATCH", "[33,4,"):
        wrong = session.upload(floats(33, 4, 99, 99))
        session.run(pool(session, convolve(session, x)), {x: wrong})
