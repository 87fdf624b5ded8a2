"""Each converter against ONNX Runtime, in every opset where its op differs."""

import numpy as np
import pytest
from onnx import TensorProto, numpy_helper

from tests.support.onnx_models import case, check_node

RANDOM = np.random.default_rng(7)
INT_MAX, INT_MIN = np.iinfo(np.int64).max, np.iinfo(np.int64).min


def floats(*shape, dtype=np.float32):
    return np.asarray(RANDOM.normal(size=shape), dtype)


def integers(low, high, *shape, dtype=np.int64):
    return np.asarray(RANDOM.integers(low, high, shape), dtype)


def bools(*shape):
    return integers(0, 2, *shape, dtype=bool)


X = floats(2, 3, 4)
POSITIVE = np.abs(X) + 0.1
SIGNED = integers(-9, 9, 3, 4)
DIVISORS = np.array([2, -2, 3, -5])
SPECIAL = np.float32([0, -0.0, 1, np.inf, -np.inf, np.nan])
TIES = integers(0, 3, 3, 4, 5).astype(np.float32)
FILL = numpy_helper.from_array(np.int32([7]))

UNARY = "Abs Ceil Cos Erf Exp Floor Identity Neg Reciprocal Relu Round Sigmoid Sign Sin Tan Tanh"
ACTIVATIONS = "Elu HardSigmoid HardSwish LeakyRelu Mish Softplus Softsign"
BINARY = "Add Sub Mul Div Max Min Equal Less LessOrEqual Greater GreaterOrEqual"
REDUCTIONS = "L1 L2 LogSum Max Mean Min Prod Sum SumSquare"

ELEMENTWISE = [
    *(case(op, X * 3) for op in f"{UNARY} {ACTIVATIONS}".split()),
    *(case(op, POSITIVE) for op in ["Log", "Sqrt"]),
    *(case(op, X, floats(3, 1)) for op in BINARY.split()),
    *(case(op, SIGNED, DIVISORS) for op in BINARY.split()),
    *(case(op, bools(3, 4), bools(4)) for op in ["And", "Or", "Xor", "Equal"]),
    *(case(op, X, floats(4), floats(3, 1)) for op in ["Max", "Min", "Sum", "Mean"]),
    *(case(f"Bitwise{name}", SIGNED, DIVISORS) for name in ["And", "Or", "Xor"]),
    case("Sum", X),
    case("Not", bools(5)),
    case("Mod", SIGNED, DIVISORS),
    case("Mod", SIGNED, DIVISORS, fmod=1),
    case("Mod", X, floats(4), fmod=1),
    case("Pow", POSITIVE, floats(4), opset=11),
    case("Pow", X, 3),
    case("Pow", np.float32([-1]), 2**24 + 1),
    case("Pow", np.abs(SIGNED), np.float32(0.5)),
    case("Pow", SIGNED.astype(np.int32), 3),
    case("Clip", X, np.float32(-0.5), np.float32(0.5), opset=11),
    case("Clip", X, None, np.float32(0.5)),
    case("Clip", SIGNED, 3, -3),
    case("IsNaN", SPECIAL),
    *(case("IsInf", SPECIAL, detect_negative=n, detect_positive=p) for n, p in np.ndindex(2, 2)),
    case("Where", bools(3, 1), X, floats(4)),
    case("Cast", X * 5, to=TensorProto.INT64),
    case("Cast", SPECIAL, to=TensorProto.BOOL),
    case("Cast", X, to=TensorProto.FLOAT16, saturate=1, opset=19),
    case("CastLike", SIGNED, floats(1)),
    case("Elu", X, alpha=0.3),
    case("HardSigmoid", X, alpha=0.7, beta=0.1),
    case("LeakyRelu", X, alpha=2.0),
    case("PRelu", X, floats(3, 1)),
    case("Gelu", X, opset=20),
    case("Gelu", X, opset=20, approximate="tanh"),
    case("Swish", X, opset=24, alpha=0.5),
    case("Dropout", X, opset=11, ratio=0.5),
    case("Dropout", X, np.float32(0.5), outputs=2),
]

NORMALIZATIONS = [
    *(
        case(op, X, opset=opset, **axis)
        for op in ["Softmax", "LogSoftmax"]
        for opset in [11, 13]
        for axis in [{}, {"axis": 0}, {"axis": -2}, {"axis": 2}]
    ),
    case("LayerNormalization", X, floats(4), floats(4), opset=17, epsilon=0.1),
    case("LayerNormalization", X, floats(4), axis=2),
    case("LayerNormalization", X, floats(3, 4), floats(3, 4), axis=1),
    case("LayerNormalization", X, floats(4), floats(4), outputs=3),
    case("RMSNormalization", X, floats(4), opset=23),
    case("LpNormalization", np.float32([[3, 4], [0, 0]])),
    case("LpNormalization", X, p=1, axis=1),
]

REDUCING = [
    *(
        each
        for op in (f"Reduce{name}" for name in REDUCTIONS.split())
        for each in [
            case(op, POSITIVE, opset=11, axes=[0, -1]),
            case(op, POSITIVE, opset=13, keepdims=0),
            case(op, POSITIVE, [-2], keepdims=0),
            case(op, POSITIVE, []),
        ]
    ),
    case("ReduceSum", X, [1], opset=13),
    case("ReduceSum", X, [], opset=13, noop_with_empty_axes=1),
    case("ReduceMean", X, noop_with_empty_axes=1),
    case("ReduceSum", floats(2, 0), [1]),
    case("ReduceL2", SIGNED, [1]),
    case("ReduceMax", bools(4, 2), [1], opset=20),
    case("ReduceMin", bools(4, 2), [1], opset=20),
    *(case(op, TIES, opset=11) for op in ["ArgMax", "ArgMin"]),
    *(case(op, TIES, axis=-2, keepdims=0, select_last_index=1) for op in ["ArgMax", "ArgMin"]),
    case("CumSum", SIGNED, 1, opset=11),
    case("CumSum", X, np.int32(-2), exclusive=1, reverse=1),
    case("TopK", TIES, [2], opset=11, outputs=2),
    case("TopK", TIES, [3], axis=1, largest=0, outputs=2),
    case("TopK", np.int64([0, INT_MIN, 5, INT_MAX]), [2], largest=0, outputs=2),
]

PRODUCTS = [
    *(
        case("MatMul", floats(*a), floats(*b))
        for a, b in [
            ((2, 3, 4), (4, 5)),
            ((2, 1, 3, 4), (5, 4, 2)),
            ((4,), (2, 4, 3)),
            ((2, 3, 4), (4,)),
            ((4,), (4,)),
        ]
    ),
    case("MatMul", SIGNED, SIGNED.T),
    case("Gemm", floats(3, 4), floats(4, 5), opset=11),
    case("Gemm", floats(3, 4), floats(5, 4), floats(5), transB=1),
    case("Gemm", floats(4, 3), floats(4, 5), floats(3, 1), transA=1, alpha=0.5, beta=-2.0),
    case("Einsum", floats(2, 3, 4, 5), floats(4, 5, 6), equation="bfnd,ndh->bfh", opset=12),
    case("Einsum", floats(2, 3, 4, 5), floats(4, 6, 5), equation="bhld, lrd -> bhlr"),
    case("Einsum", floats(5, 2, 3, 4), floats(1, 2, 4, 6), equation="...ij,...jk->...ik"),
    case("Einsum", floats(2, 3), floats(3, 4), floats(4), equation="ij,jk,k"),
    case("Einsum", floats(3), floats(4), equation="b,a"),
    case("Einsum", X, equation="ijk->ki"),
]

SHAPES = [
    case("Shape", X, opset=11),
    case("Shape", X, start=-2),
    case("Shape", X, start=-9, end=-1),
    case("Shape", X, start=2, end=1),
    case("Size", X),
    case("Reshape", X, [0, -1], opset=11),
    case("Reshape", X, [-1, 0, 2]),
    case("Reshape", floats(0, 3), [3, 0], allowzero=1),
    case("Reshape", floats(1, 1), []),
    *(case("Flatten", X, axis=axis) for axis in [0, 2, 3, -1]),
    case("Flatten", floats(0, 3, 2)),
    case("Squeeze", floats(1, 3, 1), opset=11, axes=[-1]),
    case("Squeeze", floats(1, 3, 1, 1), [-1, 0], opset=13),
    case("Squeeze", floats(1, 3, 1)),
    case("Unsqueeze", X, opset=11, axes=[4, 0]),
    case("Unsqueeze", X, [-1, 1, -3], opset=13),
    case("Transpose", X),
    case("Transpose", X, perm=[1, 2, 0]),
    case("Expand", floats(3, 1), [2, 1, 4]),
    case("Expand", X, [1]),
    case("Expand", floats(), [2, 3]),
    case("ConstantOfShape", [2, 3]),
    case("ConstantOfShape", [], value=FILL),
    case("Constant", value=FILL, opset=11),
    case("Constant", value_int=3),
    case("Constant", value_ints=[3, 4]),
    case("Constant", value_float=0.5),
    case("Constant", value_floats=[0.5, 2.0]),
    *(case("Range", *bounds) for bounds in [(1, 8, 3), (8, 1, -3), (8, 1, 3), (1, 8, -3)]),
    case("Range", np.float32(0), np.float32(1), np.float32(0.25)),
]

BLOCKS = [
    case("Slice", X, [1, 1], [2, INT_MAX], opset=11),
    case("Slice", X, [-100, 1], [-1, 100], [-1, 0]),
    case("Slice", X, [INT_MAX], [INT_MIN], [1], [-2]),
    case("Slice", X, [-100], [INT_MIN], [1], [-1]),
    case("Slice", X, [3], [1], [2]),
    case("Slice", X, np.int32([0, 0]), np.int32([2, 3]), None, np.int32([1, 2])),
    case("Split", X, opset=11, axis=-1, split=[1, 3], outputs=2),
    case("Split", X, opset=13, axis=1, outputs=3),
    case("Split", X, [0, 4], opset=13, axis=2, outputs=2),
    case("Split", floats(7, 2), num_outputs=3, outputs=3),
    case("Concat", X, floats(2, 0, 4), floats(2, 1, 4), axis=-2),
    case("Concat", X, axis=0),
    case("Tile", X, [2, 1, 3]),
    case("Pad", X, [0, 1, 2, 1, 0, 3], opset=11),
    case("Pad", X, [0, -1, 2, 1, 0, -3]),
    case("Pad", X, [1, 2], np.float32(5), [-2]),
]

INDEXING = [
    case("Gather", X, -1, opset=11),
    case("Gather", X, integers(-3, 3, 2, 5, dtype=np.int32), axis=-2),
    case("Gather", X, [], axis=2),
    case("GatherElements", X, integers(-4, 4, 2, 3, 7), axis=-1),
    case("GatherElements", SIGNED, integers(-3, 3, 5, 2, dtype=np.int32), opset=11),
    case("GatherElements", bools(60, 50, 40), integers(0, 50, 60, 7, 33), axis=1),
    case("GatherND", X, integers(-2, 2, 5, 2), opset=11),
    case("GatherND", X, integers(-3, 3, 2, 5, 1), batch_dims=1),
    case("GatherND", X, integers(-4, 4, 2, 3, 1), batch_dims=2),
    case("ScatterND", X, [[0, -1], [1, 0]], floats(2, 4), opset=11),
    case("ScatterND", X, [[1], [-1]], floats(2, 3, 4), reduction="add"),
    case("NonZero", TIES),
    case("Trilu", X, opset=14),
    case("Trilu", bools(4, 3), -1, upper=0),
]

OLD_OPSETS = [
    case("Clip", X, opset=7, min=-0.5),
    case("Slice", X, opset=9, starts=[1, -3], ends=[9, -1], axes=[0, 2]),
    case("Pad", X, opset=10, pads=[0, 1, 2, 1, 0, -3], value=2.0),
    case("Pad", X, opset=7, pads=[0, 1, 2, 1, 0, 3], mode="reflect"),
    case("TopK", X, opset=9, k=2, axis=1, outputs=2),
    case("Scatter", X, integers(0, 2, 1, 2, 3), floats(1, 2, 3), opset=9),
    case("Softmax", X, opset=7),
    case("Gemm", floats(2, 3), floats(4, 3), floats(4), opset=7, transB=1),
]

WIDE_RANGE = np.float32([0, 1e-20, -1e-4, 0.5, -1, 1, 3, -89, 1e30, np.inf, -np.inf, np.nan])
BYTES = integers(0, 256, 2, 3, 4, dtype=np.uint8)
LABELS = integers(0, 3, 2, 4)
SCALES = np.float32([0.01, 0.02, 0.5])
ZEROS = np.uint8([0, 128, 250])
TENTH, NINE = np.float32(0.1), np.uint8(9)

MATH = [
    *(case(op, WIDE_RANGE) for op in ["Asin", "Acos", "Atan", "Asinh", "Acosh", "Atanh"]),
    *(case(op, X * 9) for op in ["Sinh", "Cosh", "Selu", "Celu", "ThresholdedRelu", "Hardmax"]),
    case("Hardmax", TIES, opset=11),
    case("Det", floats(2, 4, 4)),
    case("Einsum", floats(3, 2, 3), floats(2), equation="iji,j->i"),
    case("Shrink", X, bias=0.2),
    case("BitwiseNot", BYTES),
    *(case("BitShift", BYTES, np.uint8([0, 1, 4, 7]), direction=way) for way in ["LEFT", "RIGHT"]),
    case("ReduceLogSumExp", X * 99, [0, 2], keepdims=0),
    case("CumProd", X, 1, opset=26, exclusive=1, reverse=1),
    case("MeanVarianceNormalization", X, axes=[0, 2]),
    case("NegativeLogLikelihoodLoss", X, LABELS, SCALES, ignore_index=1),
    case("SoftmaxCrossEntropyLoss", X, LABELS, reduction="none", outputs=2),
]

QUANTIZED = [
    case("QuantizeLinear", X * 3, SCALES, ZEROS),
    case("QuantizeLinear", X * 30, TENTH, np.int8(-3), opset=10),
    case("QuantizeLinear", X, POSITIVE[..., :2] / 9, opset=21, axis=2, block_size=3),
    case("DequantizeLinear", BYTES, SCALES, ZEROS, axis=-2),
    case("DequantizeLinear", SIGNED.astype(np.int32), TENTH),
    *(case("DynamicQuantizeLinear", x, outputs=3) for x in [X, POSITIVE, X * 0]),
    case("MatMulInteger", BYTES, integers(-64, 64, 4, 3, dtype=np.int8), NINE),
    case("MatMulInteger", BYTES, BYTES[0].T.copy(), NINE, ZEROS),
    case("QLinearMatMul", BYTES, TENTH, NINE, BYTES[0].T.copy(), SCALES, ZEROS, TENTH * 99, NINE),
]

PLACING = [
    *(case("Pad", X, [0, 2, 3, 1, 0, 2], opset=19, mode=m) for m in ["edge", "reflect", "wrap"]),
    case("Pad", X, [2, -1], None, [-1], mode="edge"),
    case("CenterCropPad", X, [6, 1], axes=[1, -1]),
    *(
        each
        for how in ["add", "mul", "max", "min"]
        for each in [
            case("ScatterND", X, [[1], [-1]], floats(2, 3, 4), reduction=how),
            case(
                "ScatterElements",
                X,
                integers(-3, 3, 2, 5, 3),
                floats(2, 5, 3),
                axis=1,
                reduction=how,
            ),
        ]
    ),
    case("TensorScatter", X, floats(2, 2, 4), [2, 0], opset=24, mode="circular"),
    case("Compress", X, bools(3), axis=1),
    case("OneHot", SIGNED, 5, np.float32([2, 7]), axis=1),
    case("EyeLike", SIGNED, k=-1),
    case("ReverseSequence", X, [3, 1], batch_axis=0, time_axis=1),
    *(case("Unique", TIES, sorted=flag, outputs=4) for flag in [0, 1]),
    *(case("Unique", LABELS.repeat(2, 1), axis=1, sorted=flag, outputs=4) for flag in [0, 1]),
    case("NonMaxSuppression", floats(2, 50, 4), floats(2, 3, 50), [9], TENTH * 2, TENTH),
]

SIGNALS = [
    *(case("DFT", floats(2, n, 2, dtype=np.float64), opset=17) for n in [1, 7, 16, 60, 98]),
    case("DFT", floats(2, 6, 3, 2), None, 1, opset=20, inverse=1, onesided=1),
    *(case("DFT", floats(2, 6, 1), length, opset=20, onesided=1) for length in [4, 9]),
    case("STFT", floats(2, 40, 1, dtype=np.float64), 7, floats(12, dtype=np.float64)),
    *(case(f"{name}Window", 9, periodic=0) for name in ["Hann", "Hamming", "Blackman"]),
    case("MelWeightMatrix", 20, 400, 16000, np.float32(20), np.float32(7000)),
]

QUERY, KEY, PAST = floats(2, 4, 3, 8), floats(2, 2, 3, 8), floats(2, 2, 5, 8)
ANGLES = floats(9, 2)
ATTENTION = [
    case("Attention", QUERY, KEY, KEY * 2, opset=23, is_causal=1),
    case("Attention", QUERY, KEY, KEY, floats(3, 8), PAST, PAST + 1, opset=23, outputs=3),
    case("Attention", X, X, X, opset=23, q_num_heads=2, kv_num_heads=2, softcap=2.0, scale=0.3),
    case("RotaryEmbedding", X, ANGLES, ANGLES + 1, integers(0, 9, 2, 3), opset=23, num_heads=1),
    case(
        "RotaryEmbedding",
        KEY,
        X[..., :2],
        X[..., 2:],
        opset=23,
        interleaved=1,
        rotary_embedding_dim=4,
    ),
]

IMAGE = floats(2, 4, 7, 6)
BOXES = np.float32([[0, 0, 5, 6], [-3, 1, 2, 12], [2, 2, 2, 2], [1.5, 0.2, 4.4, 3]])
REGIONS = [
    *(case("AffineGrid", floats(2, 2, 3), [2, 1, 4, 5], opset=20, align_corners=c) for c in [0, 1]),
    case(
        "Col2Im",
        floats(2, 12, 6),
        [4, 6],
        [2, 3],
        strides=[2, 1],
        dilations=[1, 2],
        pads=[1, 0, 0, 1],
    ),
    case(
        "DeformConv",
        IMAGE,
        floats(6, 2, 3, 2),
        floats(2, 24, 3, 5),
        floats(6),
        floats(2, 12, 3, 5),
        opset=19,
        group=2,
        offset_group=2,
        strides=[2, 1],
    ),
    case("RoiAlign", IMAGE, BOXES, [0, 1, 1, 0], output_height=2, output_width=3),
    case("RoiAlign", IMAGE, BOXES, [0, 1, 1, 0], opset=10, sampling_ratio=2, spatial_scale=0.7),
    case("RoiAlign", IMAGE, BOXES[:0], [], output_height=2),
]

FAMILIES = [ELEMENTWISE, NORMALIZATIONS, REDUCING, PRODUCTS, SHAPES, BLOCKS, INDEXING]
FAMILIES += [OLD_OPSETS, MATH, QUANTIZED, PLACING, SIGNALS, ATTENTION, REGIONS]


@pytest.mark.parametrize(
    ("op", "inputs", "opset", "outputs", "attributes"),
    [each for family in FAMILIES for each in family],
)
def test_converter(session, op, inputs, opset, outputs, attributes):
    check_node(session, op, inputs, opset, outputs, attributes)
