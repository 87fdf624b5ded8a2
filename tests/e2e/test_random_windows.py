"""Convolutions of seeded random geometry over views of any layout, against a plain sum."""

import numpy as np
import pytest


def plain_sum(image, weights, groups, strides, dilations, pads):
    padded = np.pad(image, [(0, 0), (0, 0), *pads])
    taps = np.array(weights.shape[2:])
    extents = (padded.shape[2:] - (taps - 1) * dilations - 1) // strides + 1
    by_group = weights.reshape(groups, -1, *weights.shape[1:])
    result = 0
    for tap in np.ndindex(*taps):
        starts = np.array(tap) * dilations
        under = padded[..., *map(slice, starts, starts + (extents - 1) * strides + 1, strides)]
        under = under.reshape(len(image), groups, -1, *extents)
        result = result + np.einsum("ngc...,gfc->ngf...", under, by_group[..., *tap])
    return result.reshape(len(image), -1, *extents)


def in_some_layout(session, random, image):
    """A fed view that shows `image`, and its feeds."""
    order = random.permutation(image.ndim)
    if random.random() < 0.7:
        order = np.insert(np.arange(2, image.ndim), [0, random.choice([0, image.ndim - 2])], [0, 1])
    backwards = [int(random.integers(image.ndim))] if random.random() < 0.3 else []
    stored = session.placeholder(image.dtype, [None] * image.ndim)
    view = session.op("Transpose", stored, np.argsort(order))
    view = session.op("ReverseV2", view, np.int32(backwards))
    return view, {stored: np.flip(image, backwards).transpose(order)}


@pytest.mark.parametrize("seed", range(4))
def test_random_convolutions(session, seed):
    random = np.random.default_rng(seed)
    for _ in range(40):
        axes = random.integers(1, 4)
        groups, inputs, filters = random.choice([1, 1, 1, 2, 3, 7, 17, 50], 3)
        inputs = 1 if groups > 7 else inputs
        taps = random.choice([1, 2, 3, 5, 7][: 6 - axes], axes)
        strides, dilations = random.choice([1, 1, 1, 2, 2, 3, 9], (2, axes))
        pads = random.choice([0, 0, 1, 2, 8], (axes, 2)) * random.integers(2)
        least = np.maximum((taps - 1) * dilations + 1 - pads.sum(1), 1)
        extents = least + random.integers([300, 20, 5][axes - 1], size=axes)
        # Small whole numbers add up exactly.
        dtype = random.choice([np.float32, np.float64])
        image = random.integers(-3, 4, (random.integers(1, 4), groups * inputs, *extents))
        weights = random.integers(-3, 4, (groups * filters, inputs, *taps))
        view, feeds = in_some_layout(session, random, image.astype(dtype))
        window = dict(strides=strides.tolist(), dilations=dilations.tolist(), groups=int(groups))
        window |= dict(padding="EXPLICIT", explicit_paddings=pads.ravel().tolist())
        value = session.op("Convolution", view, weights.astype(dtype), **window)
        feeds = {port: session.upload(array) for port, array in feeds.items()}
        expected = plain_sum(image, weights, groups, strides, dilations, pads)
        np.testing.assert_array_equal(session.run(value, feeds), expected, f"{window}")


def test_windows_far_apart_need_no_memory_for_their_padding(session):
    far = 2**30
    window = dict(strides=[far] * 2, padding="EXPLICIT", explicit_paddings=[far] * 4)
    image, weights = np.ones((1, 2, 2, 2), np.float32), np.ones((1, 2, 2, 2), np.float32)
    result = session.run(session.op("Convolution", image, weights, **window))
    np.testing.assert_array_equal(result[0, 0], [[0, 0, 0], [0, 8, 0], [0, 0, 0]])


def test_random_gradients_are_the_adjoints(session):
    random = np.random.default_rng(0)
    for _ in range(60):
        groups, inputs, filters = random.choice([1, 1, 1, 2, 3, 9, 26], 3)
        taps, strides, dilations = random.choice([1, 1, 1, 2, 3], (3, 2))
        window = dict(strides=[1, *strides.tolist(), 1], dilations=[1, *dilations.tolist(), 1])
        window["padding"] = "SAME"
        shapes = (2, *random.integers(1, 30, 2), groups * inputs), (*taps, inputs, groups * filters)
        image, weights = (random.integers(-3, 4, shape).astype(np.float64) for shape in shapes)
        result = session.run(session.op("Conv2D", image, weights, **window))
        gradient = random.integers(-3, 4, result.shape).astype(np.float64)
        for op, operands, other in [
            ("Conv2DBackpropInput", (np.int32(shapes[0]), weights), image),
            ("Conv2DBackpropFilter", (image, np.int32(shapes[1])), weights),
        ]:
            adjoint = session.run(session.op(op, *operands, gradient, **window))
            assert np.vdot(adjoint, other) == np.vdot(gradient, result), (op, shapes, window)
