"""What a convolution absorbs, and the ops that keep its layout, against NumPy."""

import numpy as np
import pytest

from tests.support.arrays import check_refused

RANDOM = np.random.default_rng(5)


def floats(*shape):
    return RANDOM.standard_normal(shape, np.float32)


IMAGE, FILTER = floats(2, 5, 4, 6), floats(7, 5, 1, 1)
CONVOLVED = np.einsum("nchw,fcij->nfhw", IMAGE, FILTER)
SCALE, SHIFT, OTHER = floats(7, 1, 1), floats(1, 7, 1, 1), floats(2, 7, 4, 6)
NUMPY = {"AddV2": np.add, "Mul": np.multiply, "Maximum": np.maximum, "Minimum": np.minimum}
ZERO, ONE = np.float32(0), np.float32(1)


@pytest.fixture
def convolved(session):
    image = session.placeholder(np.float32, [None] * 4)
    return session.op("Convolution", image, FILTER), {image: IMAGE}


@pytest.mark.parametrize(
    ("steps", "left_over"),
    [
        (
            [("AddV2", SHIFT), ("Mul", SCALE), ("AddV2", ONE), ("AddV2", OTHER), ("Maximum", ZERO)],
            [],
        ),
        ([("Maximum", ZERO), ("Minimum", ONE), ("Mul", SCALE)], ["Mul"]),
        ([("Maximum", ONE), ("Minimum", ZERO)], []),
        ([("AddV2", floats(6)), ("AddV2", OTHER)], ["AddV2"]),
        ([("Mul", SCALE), ("AddV2", floats(3, 1, 7, 1, 1)), ("Minimum", ZERO)], []),
        ([("Mul", np.float32(np.inf))], ["Mul"]),
        ([("Mul", floats(4, 1))], ["Mul"]),
        ([("Maximum", np.float32(np.nan))], ["Maximum"]),
    ],
)
def test_steps_after_a_convolution(session, convolved, steps, left_over):
    (value, feeds), expected = convolved, CONVOLVED
    for op, operand in steps:
        value, expected = session.op(op, value, operand), NUMPY[op](expected, operand)
    np.testing.assert_allclose(session.run(value, feeds), expected, 1e-5, 1e-5, strict=True)
    assert [event.op for event in session.trace([value], feeds)][1:] == left_over


@pytest.mark.parametrize("channels", [5, 1100])
@pytest.mark.parametrize("fetched", [False, True])
def test_a_residual_is_overwritten_only_if_nothing_needs_it(session, convolved, channels, fetched):
    residual, feeds = convolved
    pixels, weights = floats(2, channels, 4, 6), floats(7, channels, 1, 1) / 30
    image = session.placeholder(np.float32, [None] * 4)
    value = session.op(
        "AddV2", session.op("Convolution", image, weights), session.op("Neg", residual)
    )
    value = session.op("AddV2", session.op("Convolution", image, -2 * weights), value)
    fetches = [value, session.op("Neg", residual)][: 1 + fetched]
    expected = [-CONVOLVED - np.einsum("nchw,fcij->nfhw", pixels, weights), -CONVOLVED]
    results = session.run(fetches, feeds | {image: pixels})
    np.testing.assert_allclose(results, expected[: 1 + fetched], 1e-5, 1e-5)


def hard_swish(s, x):
    ramp = s.op("AddV2", s.op("Mul", x, np.float32(1 / 6)), np.float32(0.5))
    return s.op("Mul", x, s.op("ClipByValue", ramp, ZERO, ONE))


def swish(s, x):
    return s.op("Mul", s.op("Sigmoid", x), x)


@pytest.mark.parametrize(
    ("activation", "absorbed"),
    [
        (swish, True),
        (hard_swish, True),
        (lambda s, x: s.op("LeakyRelu", s.op("Mul", x, SCALE), alpha=-0.3), True),
        (lambda s, x: swish(s, s.op("AddV2", x, np.stack([OTHER, -OTHER]))), True),
        (lambda s, x: s.op("Relu", swish(s, x)), False),
        (lambda s, x: s.op("AddV2", swish(s, x), x), False),
        (lambda s, x: s.op("Mul", s.op("Sigmoid", x), OTHER), False),
    ],
)
def test_activations_after_a_convolution(session, unoptimised, activation, absorbed):
    results, pixels = [], 20 * IMAGE
    pixels[0, 0, 0, :3] = np.nan, np.inf, -np.inf
    for s in unoptimised, session:
        image = s.placeholder(np.float32, [None] * 4)
        value = activation(s, s.op("Convolution", image, FILTER))
        results.append(s.run(value, {image: pixels}))
    np.testing.assert_allclose(*results, 1e-5, 1e-5, strict=True)
    assert (len(session.trace([value], {image: pixels})) == 1) == absorbed


def bottleneck(s, x, weights, window, channels_last):
    for index, (taps, bias) in enumerate(weights):
        groups = dict(groups=weights[0][0].shape[0]) | window if index == 1 else {}
        image = s.op("Convolution", x, taps, **groups)
        if channels_last:
            pixels = s.op("AddV2", s.op("Transpose", image, [0, 2, 3, 1]), bias)
            x = s.op("Transpose", s.op("Relu6", pixels), [0, 3, 1, 2]) if index < 2 else pixels
        else:
            x = s.op("AddV2", image, bias[:, None, None])
            x = swish(s, x) if index < 2 else x
    return x


@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize(
    ("shape", "first", "size", "window"),
    [
        ((1, 3, 75, 131), 3, 3, dict(padding="SAME")),
        ((3, 9, 37, 90), 1, 5, dict(padding="SAME", strides=[2, 2])),
        ((2, 9, 61, 200), 1, 2, dict(strides=[3, 1])),
        ((1, 9, 40, 150), 1, 3, dict(padding="SAME", dilations=[9, 1])),
        ((1, 9, 30, 5), 1, 3, dict(padding="EXPLICIT", explicit_paddings=[4, 7, 0, 1])),
        ((1, 9, 5, 4), 1, 3, dict(padding="SAME")),
        ((1, 9, 0, 4), 1, 3, dict(padding="EXPLICIT", explicit_paddings=[9, 9, 0, 0])),
    ],
)
def test_layers_that_run_in_bands(session, unoptimised, shape, first, size, window, channels_last):
    filters = (70, shape[1], first, first), (70, 1, size, size), (11, 70, 1, 1)
    weights = [(floats(*taps) / 6, floats(taps[0])) for taps in filters]
    results, pixels, residual = [], floats(*shape), None
    pixels[0, 0, 3:4, :3] = np.nan, np.inf, -np.inf
    for s in unoptimised, session:
        image = s.placeholder(np.float32, [None, shape[1], None, None])
        value = bottleneck(s, image, weights, window, channels_last)
        if residual is None:
            residual = floats(*s.run(value, {image: pixels}).shape)
        value = s.op("AddV2", value, residual)
        results.append(s.run(value, {image: pixels}))
    np.testing.assert_allclose(*results, 1e-5, 1e-5, strict=True)
    assert len(session.trace([value], {image: pixels})) == 1


@pytest.mark.parametrize(
    ("height", "window"),
    [
        (90, dict(ksize=[3, 3], strides=[2, 2], ceil_mode=True)),
        (61, dict(ksize=[2, 3], dilations=[3, 1], padding="SAME")),
        (9, dict(ksize=[2, 2], strides=[2, 2])),
        (30, dict(ksize=[2, 1], padding="EXPLICIT", explicit_paddings=[3, 3, 0, 0])),
    ],
)
def test_a_max_pool_after_a_thin_convolution(session, unoptimised, height, window):
    results, pixels, taps = [], floats(1, 3, height, 140), floats(50, 3, 3, 3) / 4
    pixels[0, 0, 3, :3] = np.nan, np.inf, -np.inf
    for s in unoptimised, session:
        image = s.placeholder(np.float32, [None, 3, None, None])
        value = s.op("Relu", s.op("Convolution", image, taps))
        value = s.op("Pool", value, reduction="max", **window)
        results.append(s.run(value, {image: pixels}))
    np.testing.assert_allclose(*results, 1e-5, 1e-5, strict=True)
    assert len(session.trace([value], {image: pixels})) == 1


@pytest.mark.parametrize("size", [3, 5])
@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_a_bad_pixel_spoils_only_the_windows_that_read_it(session, size, poison):
    image = floats(1, 32, 24, 24)
    image[0, 3, 10, 13] = poison
    result = session.run(session.op("Convolution", image, floats(32, 32, size, size)))
    spoiled = np.zeros(result.shape, bool)
    spoiled[..., 11 - size : 11, 14 - size : 14] = True
    np.testing.assert_array_equal(~np.isfinite(result), spoiled)
    assert np.isinf(result).any() == np.isinf(poison)


@pytest.mark.parametrize(
    ("paddings", "fill", "absorbed"),
    [
        ([[0, 0], [0, 0], [0, 1], [2, 3]], ZERO, True),
        ([[0, 0], [0, 0], [0, 1], [2, 3]], ONE, False),
        ([[1, 0], [0, 0], [0, 1], [2, 3]], ZERO, False),
    ],
)
def test_padding_before_a_convolution(session, unoptimised, paddings, fill, absorbed):
    results, weights = [], floats(7, 5, 3, 2)
    for s in unoptimised, session:
        image = s.placeholder(np.float32, [None] * 4)
        window = dict(strides=[2, 1], padding="EXPLICIT", explicit_paddings=[1, 0, 0, 2])
        value = s.op("Convolution", s.op("PadV2", image, paddings, fill), weights, **window)
        results.append(s.run(value, {image: IMAGE}))
    np.testing.assert_allclose(*results, 1e-5, 1e-5, strict=True)
    assert len(session.trace([value], {image: IMAGE})) == (1 if absorbed else 2)


@pytest.mark.parametrize("axes", [[0], [1], [2, 3], [1, 3]])
def test_other_ops_take_an_image_as_it_lies(session, convolved, axes):
    value, feeds = convolved
    joined = session.op("ConcatV2", value, session.op("Tanh", value), OTHER, 1)
    expected = np.concatenate([CONVOLVED, np.tanh(CONVOLVED), OTHER], 1)
    results = session.run([joined, session.op("Sum", joined, axes)], feeds)
    for actual, wanted in zip(results, [expected, expected.sum(tuple(axes))], strict=True):
        np.testing.assert_allclose(actual, wanted, 1e-5, 1e-5, strict=True)


@pytest.mark.parametrize(
    ("reason", "phrase", "op", "attrs"),
    [
        ("BAD_ATTRIBUTE", "strides", "Convolution", dict(strides=[0, 1])),
        ("BAD_ATTRIBUTE", "2 entries", "Convolution", dict(dilations=[1])),
        ("BAD_ATTRIBUTE", "dilations", "Convolution", dict(dilations=[2**62, 1])),
        ("BAD_ATTRIBUTE", "padding must", "Convolution", dict(padding="FULL")),
        ("SHAPE_MISMATCH", "groups", "Convolution", dict(groups=0)),
        ("SHAPE_MISMATCH", "takes 7 channels", "ConvolutionTranspose", {}),
        ("SHAPE_MISMATCH", "does not fit", "Pool", dict(reduction="max", ksize=[9, 1])),
        ("BAD_ATTRIBUTE", "ksize", "ArgMaxPool", dict(ksize=[-1, 1])),
    ],
)
def test_bad_windows_are_refused(session, reason, phrase, op, attrs):
    inputs = [IMAGE] if "Pool" in op else [IMAGE, FILTER]
    check_refused(session, reason, phrase, op, *inputs, attrs)


def test_a_convolution_over_no_channels_gives_zeros(session):
    result = session.run(session.op("Convolution", floats(2, 0, 5), floats(3, 0, 2)))
    np.testing.assert_array_equal(result, np.zeros((2, 3, 4), np.float32), strict=True)
