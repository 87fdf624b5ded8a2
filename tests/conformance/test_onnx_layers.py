"""Convolutions, pooling, resampling, normalisations and recurrent layers, against ONNX Runtime."""

import numpy as np
import pytest

from tests.support.onnx_models import case, check_node, fixed

RANDOM = np.random.default_rng(11)


def floats(*shape):
    return RANDOM.normal(0, 0.5, shape).astype(np.float32)


def octets(dtype, *shape):
    return np.asarray(RANDOM.integers(0, 256, shape)).astype(dtype)


def conv(image, filter_shape, op="Conv", **attributes):
    group = attributes.get("group", 1)
    biases = filter_shape[0] if op == "Conv" else filter_shape[1] * group
    return case(op, image, fixed(floats(*filter_shape)), fixed(floats(biases)), **attributes)


def transposed(image, filter_shape, **attributes):
    return conv(image, filter_shape, "ConvTranspose", **attributes)


LINE, IMAGE, VOLUME = floats(2, 6, 23), floats(2, 6, 9, 12), floats(2, 6, 5, 6, 7)
BYTES = octets(np.uint8, 2, 4, 7, 6)
STATISTICS = [fixed(floats(6)) for _ in range(3)] + [fixed(np.abs(floats(6)) + 0.1)]

CONVOLUTIONS = [
    conv(LINE, (5, 6, 3), pads=[1, 1], strides=[2], kernel_shape=[3]),
    conv(LINE, (6, 1, 4), group=6, pads=[3, 0]),
    conv(IMAGE, (19, 6, 1, 1), opset=11),
    conv(IMAGE, (4, 6, 1, 1), strides=[2, 3], pads=[2, 0, 1, 4]),
    conv(IMAGE, (4, 3, 3, 2), group=2, dilations=[2, 3], pads=[1, 2, 3, 0]),
    conv(IMAGE, (12, 1, 3, 3), group=6, auto_pad="VALID"),
    conv(IMAGE, (6, 1, 2, 4), group=6, auto_pad="SAME_UPPER", strides=[2, 1]),
    conv(IMAGE, (3, 6, 2, 4), auto_pad="SAME_LOWER", strides=[1, 3], opset=22),
    conv(VOLUME, (3, 2, 2, 3, 3), group=3, strides=[2, 1, 2], pads=[1, 0, 1, 0, 2, 1]),
    transposed(LINE, (6, 5, 8), strides=[4], pads=[2, 2]),
    transposed(IMAGE, (6, 2, 3, 2), group=3, strides=[2, 3], output_padding=[1, 2]),
    transposed(IMAGE, (6, 1, 3, 3), group=6, dilations=[2, 1], pads=[1, 0, 2, 1]),
    transposed(IMAGE, (6, 2, 3, 4), strides=[2, 2], auto_pad="SAME_UPPER"),
    transposed(IMAGE, (6, 2, 3, 4), strides=[2, 2], auto_pad="SAME_LOWER"),
    transposed(IMAGE, (6, 2, 3, 3), strides=[2, 2], output_shape=[18, 22]),
    transposed(VOLUME, (6, 3, 2, 2, 3), strides=[2, 1, 2]),
    case("ConvInteger", BYTES, octets(np.uint8, 6, 2, 3, 3), np.uint8(99), np.uint8(7), group=2),
    case("ConvInteger", BYTES, octets(np.uint8, 3, 4, 2, 2), np.uint8(99), pads=[1, 1, 1, 1]),
    case(
        "QLinearConv",
        *(BYTES, np.float32(1 / 32), np.uint8(120)),
        *(octets(np.uint8, 3, 4, 3, 3), np.float32([1 / 64, 1 / 128, 1 / 32]), np.uint8([128] * 3)),
        *(np.float32(1 / 8), np.uint8(100), np.int32([500, -3000, 1])),
        pads=[1, 1, 1, 1],
    ),
]

WINDOWS = [
    (LINE, dict(kernel_shape=[3], strides=[2], pads=[1, 1])),
    (IMAGE, dict(kernel_shape=[3, 2], strides=[2, 3], pads=[1, 1, 2, 0], ceil_mode=1)),
    (IMAGE, dict(kernel_shape=[2, 3], strides=[2, 2], pads=[0] * 4, ceil_mode=1)),
    (IMAGE, dict(kernel_shape=[2, 3], dilations=[3, 2])),
    (IMAGE, dict(kernel_shape=[2, 4], strides=[1, 3], auto_pad="SAME_LOWER")),
    (VOLUME, dict(kernel_shape=[2, 3, 2], strides=[2, 1, 2], auto_pad="SAME_UPPER")),
]
POOLS = [
    ("MaxPool", dict(outputs=2)),
    ("MaxPool", dict(outputs=2, storage_order=1)),
    ("AveragePool", {}),
    ("AveragePool", dict(count_include_pad=1)),
    ("LpPool", dict(p=3)),
]
POOLING = [
    *(case(op, x, opset=19, **window, **more) for x, window in WINDOWS for op, more in POOLS),
    case("MaxPool", BYTES, kernel_shape=[2, 2]),
    case("GlobalAveragePool", VOLUME),
    case("GlobalMaxPool", LINE),
    case("GlobalLpPool", IMAGE),
    case("MaxUnpool", floats(1, 2, 2), np.int64([[[1, 2], [4, 7]]]), kernel_shape=[2], strides=[2]),
]

NORMALIZATIONS = [
    case("BatchNormalization", IMAGE, *STATISTICS, epsilon=0.01, opset=11),
    case("BatchNormalization", floats(3, 6), *STATISTICS),
    case("InstanceNormalization", VOLUME, *STATISTICS[:2]),
    case("GroupNormalization", IMAGE, *STATISTICS[:2], num_groups=2, opset=21),
    case("LRN", IMAGE, size=3, alpha=0.5, beta=0.6, bias=1.5),
]


def resize(x, scales=None, sizes=None, roi=None, **attributes):
    roi, scales = (each and fixed(np.float32(each)) for each in (roi, scales))
    return case("Resize", x, roi, scales, sizes, opset=19, **attributes)


ALIGNMENTS = [
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
]
RESAMPLING = [
    *(
        resize(IMAGE, mode=mode, coordinate_transformation_mode=alignment, **extents)
        for mode in ("nearest", "linear", "cubic")
        for alignment in ALIGNMENTS
        for extents in (dict(sizes=[2, 6, 20, 5]), dict(scales=[1, 1, 0.6, 2.3]))
    ),
    resize(IMAGE, sizes=[2, 6, 4, 5], mode="linear", antialias=1, exclude_outside=1),
    resize(IMAGE, sizes=[7, 7], axes=[3, 2], keep_aspect_ratio_policy="not_larger"),
    resize(
        IMAGE,
        sizes=[2, 6, 21, 28],
        nearest_mode="floor",
        coordinate_transformation_mode="asymmetric",
    ),
    resize(VOLUME, scales=[1, 1, 2, 0.5, 1.5], mode="linear"),
    resize(BYTES, scales=[1, 1, 2, 3], nearest_mode="ceil"),
    case("Upsample", IMAGE, scales=[1.0, 1.0, 2.0, 3.0], opset=7),
    case("Upsample", IMAGE, fixed(np.float32([1, 1, 2, 1.5])), mode="linear", opset=9),
    case("Resize", IMAGE, fixed(np.float32([1, 1, 1.5, 2])), opset=10),
    case("Resize", IMAGE, fixed(floats(0)), fixed(floats(0)), [2, 6, 5, 20], opset=11),
    *(
        case(
            "GridSample",
            IMAGE,
            2 * floats(2, 5, 4, 2),
            opset=20,
            mode=mode,
            padding_mode=padding,
            align_corners=corners,
        )
        for mode in ("nearest", "linear", "cubic")
        for padding in ("zeros", "border", "reflection")
        for corners in (0, 1)
    ),
    case("GridSample", VOLUME, floats(2, 3, 2, 4, 3), opset=20),
    case("DepthToSpace", floats(2, 18, 3, 4), blocksize=3),
    case("DepthToSpace", floats(2, 8, 3, 4), blocksize=2, mode="CRD"),
    case("SpaceToDepth", IMAGE, blocksize=3),
]


def recurrent(op, units, direction, **attributes):
    gates = {"RNN": 1, "GRU": 3, "LSTM": 4}[op] * units
    count = 2 if direction == "bidirectional" else 1
    shapes = [(gates, 5), (gates, units), (2 * gates,)]
    weights = [fixed(floats(count, *shape) / units**0.5) for shape in shapes]
    state = [np.int32([6, 1, 4]), floats(count, 3, units)]
    if op == "LSTM":
        state += [floats(count, 3, units), fixed(floats(count, 3 * units))]
    attributes |= dict(hidden_size=units, direction=direction, outputs=3 if op == "LSTM" else 2)
    return case(op, floats(6, 3, 5), *weights, *state, **attributes)


CELLS = [("RNN", {}), ("GRU", {}), ("GRU", dict(linear_before_reset=1)), ("LSTM", {})]
RECURRENT = [
    *(
        recurrent(op, units, direction, **attributes)
        for op, attributes in CELLS
        for units, direction in [(201, "forward"), (3, "reverse"), (50, "bidirectional")]
    ),
    # Threads share out the units of weights this large, and not the sequences.
    *(recurrent(op, 371, "reverse", **attributes) for op, attributes in CELLS),
    recurrent("RNN", 7, "bidirectional", activations=["Relu", "Sigmoid"]),
    recurrent("GRU", 7, "forward", clip=0.2),
    recurrent("LSTM", 7, "forward", input_forget=1),
    recurrent("LSTM", 7, "forward", clip=0.2),
    case("LSTM", floats(4, 2, 3), floats(1, 8, 3), floats(1, 8, 2), hidden_size=2, opset=7),
]


@pytest.mark.parametrize(
    ("op", "inputs", "opset", "outputs", "attributes"),
    CONVOLUTIONS + POOLING + NORMALIZATIONS + RESAMPLING + RECURRENT,
)
def test_converter(session, op, inputs, opset, outputs, attributes):
    check_node(session, op, inputs, opset, outputs, attributes)
