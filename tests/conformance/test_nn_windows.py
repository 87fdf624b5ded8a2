"""Convolutions, poolings and their gradients, in both layouts, against TensorFlow."""

import numpy as np
import pytest

from tests.conformance.conftest import assert_same, tensorflow_results
from tests.support.arrays import check_refused, i32, operand, sample, zeros

F16, F32, F64 = (np.dtype(f"float{bits}") for bits in (16, 32, 64))


def whole(dtype, shape, seed=0):
    """Numbers whose sums of products are exact, in any order."""
    return np.random.default_rng(seed).integers(-2, 3, shape).astype(dtype)


def to_channels_first(entries):
    return [entries[0], entries[-1], *entries[1:-1]]


@pytest.fixture
def check_layouts(check_op):
    """TensorFlow's processor kernels mostly take only channels-last, which stands for both.

    `kinds` has a letter for each input and the output: an image, a list by axis, or neither.
    """

    def check(op, kinds, *inputs, **attrs):
        (result,) = check_op(op, *inputs, **attrs)
        axes = to_channels_first(range(result.ndim))
        move = {"i": lambda x: x.transpose(axes), "l": lambda x: x[axes], "-": lambda x: x}
        *inputs, expected = (move[k](x) for k, x in zip(kinds, (*inputs, result), strict=True))
        for name in {"strides", "ksize", "dilations", "explicit_paddings"} & set(attrs):
            attrs[name] = np.reshape(attrs[name], (result.ndim, -1))[axes].ravel().tolist()
        layout = "NCHW" if result.ndim == 4 else "NCDHW"
        check_op(op, *inputs, expected=expected, data_format=layout, **attrs)
        return result

    return check


def window(padding, strides, **lists):
    attrs = {name: [1, *entries, 1] for name, entries in dict(lists, strides=strides).items()}
    if isinstance(padding, str):
        return attrs | {"padding": padding}
    return attrs | {"padding": "EXPLICIT", "explicit_paddings": [0, 0, *padding, 0, 0]}


CONVOLUTIONS = [
    (F32, (2, 9, 8, 3), (3, 2, 3, 5), window("SAME", (1, 1))),
    (F32, (3, 23, 19, 37), (3, 3, 37, 70), window("SAME", (1, 1))),
    (F32, (2, 9, 7, 33), (2, 4, 33, 1), window("VALID", (1, 1))),
    (F64, (2, 10, 7, 2), (4, 3, 2, 19), window("SAME", (2, 3))),
    (F32, (1, 10, 11, 1), (2, 3, 1, 4), window("VALID", (3, 2))),
    (F32, (5, 11, 11, 35), (1, 1, 35, 18), window("VALID", (1, 1))),
    (F32, (2, 5, 6, 34), (2, 2, 34, 3), window((3, 0, 1, 2), (1, 1))),
    (F32, (2, 9, 9, 34), (3, 2, 34, 3), window("SAME", (1, 1), dilations=(2, 3))),
    # The gradient of the filter takes several parts and blocks of pixels.
    (F32, (5, 41, 29, 25), (4, 2, 25, 27), window("SAME", (1, 1))),
    (F64, (4, 9, 19, 49), (3, 1, 49, 5), window((4, 5, 0, 1), (1, 2))),
    (F32, (4, 12, 9, 50), (3, 1, 50, 51), window("VALID", (1, 1))),
    (F16, (1, 5, 4, 3), (2, 2, 3, 2), window("SAME", (2, 1))),
    # With oneDNN, TensorFlow gives an empty result the channels of the input.
    (F32, (0, 5, 4, 3), (2, 2, 3, 3), window("SAME", (1, 1))),
]


@pytest.mark.parametrize(
    "ops",
    [
        ("Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"),
        tuple(f"DepthwiseConv2dNative{end}" for end in ("", "BackpropInput", "BackpropFilter")),
        ("Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"),
    ],
    ids=lambda ops: ops[0],
)
def test_convolutions(check_layouts, ops):
    cases = {
        "Conv2D": CONVOLUTIONS,
        "DepthwiseConv2dNative": [
            (F32, (3, 19, 17, 21), (3, 3, 21, 1), window("SAME", (1, 1))),
            (F64, (2, 9, 8, 5), (3, 2, 5, 1), window("SAME", (2, 2))),
            (F32, (2, 5, 47, 3), (3, 4, 3, 2), window("SAME", (1, 1))),
            (F32, (1, 6, 70, 1), (2, 5, 1, 1), window("SAME", (1, 1))),
            (F32, (2, 7, 8, 3), (2, 3, 3, 4), window("VALID", (1, 1))),
            (F32, (2, 7, 8, 1), (2, 3, 1, 2), window((1, 0, 2, 1), (2, 2))),
        ],
        "Conv3D": [
            (F32, (2, 4, 5, 6, 33), (2, 3, 2, 33, 4), window("SAME", (1, 1, 1))),
            (F64, (1, 5, 6, 7, 2), (2, 1, 3, 2, 3), window("VALID", (2, 3, 1))),
        ],
    }
    for dtype, image, taps, attrs in cases[ops[0]]:
        x, weights = whole(dtype, image), whole(dtype, taps, 1)
        gradient = whole(dtype, check_layouts(ops[0], "i-i", x, weights, **attrs).shape, 2)
        check_layouts(ops[1], "l-ii", i32(image), weights, gradient, **attrs)
        check_layouts(ops[2], "i-i-", x, i32(taps), gradient, **attrs)


def test_a_batch_that_suits_winograd(check_op):
    x, attrs = operand(F32, (4, 15, 18, 32), 0, -1, 1), window("SAME", (1, 1))
    weights = operand(F32, (3, 3, 32, 32), 1, -0.05, 0.05)
    check_op("Conv2D", x, weights, **attrs)
    check_op("Conv2DBackpropInput", i32(x.shape), weights, x, **attrs)


def test_groups(check_op):
    x, weights, attrs = whole(F32, (2, 6, 5, 6)), whole(F32, (3, 2, 2, 9)), window("SAME", (2, 1))
    gradient = whole(F32, check_op("Conv2D", x, weights, **attrs)[0].shape)
    groups = list(zip(*(np.split(a, 3, -1) for a in (x, weights, gradient)), strict=True))
    for op, operands in [
        ("Conv2DBackpropInput", lambda x, w, g: (i32(x.shape), w, g)),
        ("Conv2DBackpropFilter", lambda x, w, g: (x, i32(w.shape), g)),
    ]:
        parts = [tensorflow_results(op, operands(*group), attrs)[0] for group in groups]
        check_op(op, *operands(x, weights, gradient), expected=np.concatenate(parts, -1), **attrs)


def test_integers_and_two_sizes(check_op):
    attrs = window("SAME", (2, 2))
    check_op("Conv2D", whole("int32", (1, 5, 4, 3)), whole("int32", (2, 2, 3, 2)), **attrs)
    check_op("MaxPool", whole("int64", (1, 5, 4, 3)), ksize=[1, 2, 2, 1], **attrs)
    operands = i32([5, 4]), whole(F32, (2, 2, 3, 2)), whole(F32, (2, 3, 2, 2))
    check_op("Conv2DBackpropInput", *operands, **attrs)


@pytest.mark.parametrize("constant", [True, False])
@pytest.mark.parametrize("addend", [(5,), (1,), (2, 4, 3, 5), (3, 1), (2, 1, 1, 1, 5)])
def test_steps_after_a_convolution(session, constant, addend):
    x, weights, attrs = whole(F32, (2, 4, 3, 2)), whole(F32, (3, 3, 2, 5)), window("SAME", (1, 1))
    bias = whole(F32, addend, 3)
    images, fed = session.placeholder(F32, [None, 4, 3, 2]), session.placeholder(F32, addend)
    y = session.op("Conv2D", images, weights, **attrs)
    y = session.op("BiasAdd" if addend == (5,) else "AddV2", y, bias if constant else fed)
    (plain,) = tensorflow_results("Conv2D", (x, weights), attrs)
    actual = session.run(session.op("Relu", y), {images: x, fed: bias})
    assert_same(actual, np.maximum(plain + bias, 0), 0)


POOLS = [
    (F32, (2, 8, 6, 19), window("VALID", (2, 2), ksize=(2, 2))),
    (F32, (3, 9, 14, 3), window("SAME", (1, 2), ksize=(3, 4))),
    (F64, (1, 7, 5, 1), window("SAME", (3, 3), ksize=(2, 7))),
    (F16, (1, 5, 5, 2), window("VALID", (1, 1), ksize=(2, 1))),
    (F32, (2, 5, 6, 7, 3), window("SAME", (2, 1, 2), ksize=(2, 3, 3))),
]


@pytest.mark.parametrize(("dtype", "shape", "attrs"), POOLS)
def test_pools(check_layouts, dtype, shape, attrs):
    suffix = "3D" * (len(shape) == 5)
    # Equal maxima, of which the first counts.
    x = operand(dtype, shape) if suffix else whole(dtype, shape)
    y = check_layouts(f"MaxPool{suffix}", "ii", x, **attrs)
    gradient = whole(dtype, y.shape, 1)
    check_layouts(f"MaxPool{suffix}Grad", "iiii", x, y, gradient, **attrs)
    check_layouts(f"MaxPool{suffix}GradGrad", "iiii", x, y, whole(dtype, shape, 2), **attrs)
    check_layouts(f"AvgPool{suffix}", "ii", x, **attrs)
    check_layouts(f"AvgPool{suffix}Grad", "lii", i32(shape), gradient, **attrs)


def test_other_forms_of_max_pool(check_op, check_layouts):
    x = sample(np.random.default_rng(0), (2, 7, 6, 3), F32)
    padded = window((1, 0, 1, 2), (2, 1), ksize=(2, 3))
    y = check_layouts("MaxPool", "ii", x, **padded)
    check_layouts("MaxPoolGrad", "iiii", x, y, y, **padded)
    attrs = window("SAME", (2, 1), ksize=(2, 3))
    lists = i32(attrs["ksize"]), i32(attrs["strides"])
    y = check_layouts("MaxPoolV2", "illi", x, *lists, padding="SAME")
    check_layouts("MaxPoolGradV2", "iiilli", x, y, y, *lists, padding="SAME")
    check_layouts("MaxPoolGradGradV2", "iiilli", x, y, x, *lists, padding="SAME")
    for in_batch in (False, True):
        attrs["include_batch_in_index"] = in_batch
        _, places = check_op("MaxPoolWithArgmax", x, **attrs)
        check_op("MaxPoolGradWithArgmax", x, y, places, **attrs)
        check_op("MaxPoolGradGradWithArgmax", x, x, places, expected=y, **attrs)


def test_refusals(session):
    x, weights, attrs = zeros(1, 4, 4, 3), zeros(2, 2, 3, 5), window("VALID", (1, 1))
    pool = attrs | {"ksize": [1, 2, 2, 1]}
    for phrase, *call in [
        ("channels", "Conv2D", x, zeros(2, 2, 2, 5), attrs),
        ("channels", "DepthwiseConv2dNative", x, zeros(2, 2, 1, 3), attrs),
        ("does not fit", "Conv2D", x, zeros(7, 2, 3, 5), attrs),
        ("out_backprop", "Conv2DBackpropInput", i32(x.shape), weights, x, attrs),
        ("does not fit", "Conv2DBackpropFilter", x, i32([2, 2, 0, 5]), zeros(1, 3, 3, 5), attrs),
        ("4 sizes", "Conv2DBackpropFilter", x, i32([2, 2, 3]), x, attrs),
        ("orig_output", "MaxPoolGrad", x, x, x, pool),
        ("grad", "AvgPoolGrad", i32(x.shape), x, pool),
        ("rank 4", "AvgPool", zeros(4, 4), pool),
    ]:
        check_refused(session, "SHAPE_MISMATCH", phrase, *call)
    check_refused(
        session, "BAD_ATTRIBUTE", "positive", "MaxPool", x, pool | {"ksize": [1, 0, 1, 1]}
    )
    check_refused(session, "UNSUPPORTED", "batch", "MaxPool", x, pool | {"ksize": [2, 1, 1, 1]})
