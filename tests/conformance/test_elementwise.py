import math

import numpy as np
import pytest
import tensorflow as tf

from tests.support.arrays import FLOATS, INTEGERS, NUMBERS, SIGNED, operand, special_floats
from tests.support.raw_client import fails

COMPARISONS = ["Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual"]
DIVISIONS = ["Div", "FloorDiv", "TruncateDiv", "FloorMod", "TruncateMod", "Mod"]
UNARY = {
    **dict.fromkeys(["Neg", "Abs", "Sign"], FLOATS + SIGNED),
    **dict.fromkeys(["Relu", "Relu6"], NUMBERS[:-1]),
    "Square": NUMBERS,
    "Round": [*FLOATS, "int32", "int64"],
    **dict.fromkeys(["Sqrt", "Rsqrt", "Reciprocal", "Exp", "Expm1", "Log", "Log1p"], FLOATS),
    **dict.fromkeys(["Sin", "Cos", "Tan", "Tanh", "Erf", "Sigmoid", "Floor", "Ceil"], FLOATS),
    **dict.fromkeys(["IsNan", "IsInf", "IsFinite", "Elu", "Softplus"], FLOATS),
    "LogicalNot": ["bool"],
}
BINARY = {
    **dict.fromkeys(["AddV2", "Sub", "Mul", "Maximum", "Minimum", *COMPARISONS], NUMBERS),
    **dict.fromkeys(["Add", "SquaredDifference"], [*FLOATS, "int32", "int64"]),
    **dict.fromkeys(["RealDiv", "DivNoNan", "Atan2", "Pow"], FLOATS),
    **dict.fromkeys(["Div", "FloorDiv", "TruncateDiv", "FloorMod"], NUMBERS),
    **dict.fromkeys(["TruncateMod", "Mod"], ["float32", "float64", "int32", "int64"]),
    **dict.fromkeys(["BitwiseAnd", "BitwiseOr", "BitwiseXor"], INTEGERS),
    **dict.fromkeys(["LogicalAnd", "LogicalOr"], ["bool"]),
}
BROADCASTS = [
    ((), ()),
    ((37,), ()),
    ((1, 1), (5, 3)),
    ((301, 3), (3,)),
    ((301, 3), (301, 1)),
    ((7, 1, 5), (1, 33, 5)),
    ((2, 3, 1, 67), (3, 5, 1)),
    ((0, 3), (1, 3)),
    ((2, 1), (0,)),
]


@pytest.mark.parametrize("op", UNARY)
def test_unary_op_on_every_type(check_op, op):
    for seed, dtype in enumerate(UNARY[op]):
        check_op(op, operand(dtype, (3, 23), seed))
    check_op(op, operand(UNARY[op][0], (2, 0)))


@pytest.mark.parametrize("op", BINARY)
def test_binary_op_on_every_type(check_op, op):
    for seed, dtype in enumerate(BINARY[op]):
        x, y = operand(dtype, (3, 23), seed), operand(dtype, (23,), seed + 100)
        if op in DIVISIONS and dtype in INTEGERS:
            y = (y >> (4 * y.itemsize)) | 1
        elif op in DIVISIONS and y.itemsize == 2:
            # TensorFlow rounds a quotient to 16 bits before it takes the floor, and graphd after.
            y = np.resize([0.5, -0.25, 2], y.shape).astype(dtype)
        x[0, :5] = y[:5]
        check_op(op, x, y)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_special_floats(check_op, dtype):
    values = special_floats(dtype)
    for op in (op for op, types in UNARY.items() if dtype in types):
        # TensorFlow's erf of an infinite float64 is NaN.
        expected = np.vectorize(math.erf, [dtype])(values) if op == "Erf" else None
        check_op(op, values, expected=expected)
    for op in (op for op, types in BINARY.items() if dtype in types):
        check_op(op, values[:, None], values)


@pytest.mark.parametrize(("left", "right"), BROADCASTS)
def test_broadcasting(check_op, left, right):
    for op, dtype in (("Sub", "float32"), ("Less", "int64"), ("BitwiseXor", "uint8")):
        x, y = operand(dtype, left, 1), operand(dtype, right, 2)
        check_op(op, x, y)
        check_op(op, y, x)
    for dtype in ("bool", "float16", "float32", "int64"):
        condition = operand("bool", right, 3)
        check_op("SelectV2", condition, operand(dtype, left, 4), operand(dtype, right, 5))


def test_views_and_overwritten_inputs(session):
    value = operand("float32", (37, 37))
    x = session.placeholder("float32", value.shape)
    negated = session.op("Neg", x)
    difference = session.op("Sub", negated, session.op("Transpose", negated, [1, 0]))
    total = session.op("AddN", x, x, session.op("Abs", difference))
    expected = value + value + abs(value.T - value)
    np.testing.assert_array_equal(session.run(total, {x: value}), expected)


def test_strings_and_bools_compare_and_select(check_op):
    words = np.array([[b"", b"a", b"ab"], [b"b", b"a", b"a\0"]], object)
    for op in ("Equal", "NotEqual"):
        check_op(op, words, words[0])
        check_op(op, operand("bool", (3, 41), 1), operand("bool", (41,), 2))
    check_op("SelectV2", np.array([[True], [False]]), words[1], words)


@pytest.mark.parametrize("op", ["Equal", "NotEqual"])
def test_shapes_that_do_not_fit_can_be_unequal(check_op, op):
    for shape in ((2,), (3,)):
        check_op(op, np.ones((2, 3)), np.ones(shape), incompatible_shape_error=False)


def test_powers(check_op):
    for exponent in (2, 3, 0.5, -1, 2.5):
        check_op("Pow", special_floats("float32"), np.float32(exponent))
    for dtype in SIGNED:
        check_op("Pow", operand(dtype, (9, 1)), np.arange(12, dtype=dtype))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "int32", "int64"])
def test_ops_of_several_inputs(check_op, dtype):
    terms = [operand(dtype, (2, 3, 5, 7), seed, 0, 1) for seed in range(5)]
    for count in (1, 2, 5):
        check_op("AddN", terms[:count])
    check_op("BiasAdd", terms[0], operand(dtype, (7,)))
    check_op("BiasAdd", terms[0], operand(dtype, (3,)), data_format="NCHW")
    check_op("ClipByValue", operand(dtype, (3, 23)), np.array(-1, dtype), np.array(2, dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_leaky_relu(check_op, dtype):
    x = np.concatenate([operand(dtype, (41,)), np.array([0, np.inf, -np.inf, np.nan], dtype)])
    # Given an array rather than a tensor, TensorFlow would convert it to float32.
    for attrs in ({}, {"alpha": -1.7}):
        expected = tf.raw_ops.LeakyRelu(features=tf.constant(x), **attrs).numpy()
        check_op("LeakyRelu", x, expected=expected, **attrs)


@pytest.mark.parametrize("dtype", FLOATS)
def test_gelu(check_op, dtype):
    x = operand(dtype, (3, 23))
    wide = x.astype(np.float64)
    exact = wide * (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
    rough = wide * (1 + np.tanh(math.sqrt(2 / math.pi) * (wide + 0.044715 * wide**3))) / 2
    check_op("Gelu", x, expected=exact.astype(dtype))
    check_op("Gelu", x, approximate=True, expected=rough.astype(dtype))


@pytest.mark.parametrize("op", DIVISIONS)
def test_integer_division_at_its_edges(session, check_op, op):
    for dtype in INTEGERS:
        result = session.op(op, np.ones(41, dtype), np.arange(41, dtype=dtype)[::-1])
        with fails("DIVISION_BY_ZERO", node=result):
            session.run(result)
    for dtype in SIGNED:
        lowest = np.full(41, np.iinfo(dtype).min, dtype)
        check_op(op, lowest, np.array(-1, dtype), expected=lowest if "Div" in op else lowest * 0)


@pytest.mark.parametrize(
    ("reason", "op", "inputs", "attrs"),
    [
        ("SHAPE_MISMATCH", "AddV2", [np.ones((2, 3)), np.ones(2)], {}),
        ("SHAPE_MISMATCH", "Equal", [np.ones(3), np.ones(2)], {}),
        ("SHAPE_MISMATCH", "SelectV2", [np.ones(3, bool), np.ones(1), np.ones(2)], {}),
        ("SHAPE_MISMATCH", "AddN", [np.ones(3), np.ones(1)], {}),
        ("SHAPE_MISMATCH", "BiasAdd", [np.ones((2, 3)), np.ones(1)], {}),
        ("SHAPE_MISMATCH", "BiasAdd", [np.ones(3), np.ones(3)], {}),
        ("BAD_ATTRIBUTE", "BiasAdd", [np.ones((2, 3)), np.ones(3)], {"data_format": "HWC"}),
        ("BAD_REQUEST", "AddN", [], {}),
        ("BAD_VALUE", "Pow", [np.int32(2), np.int32(-1)], {}),
        ("TYPE_MISMATCH", "Mul", [np.float32(1), np.float64(1)], {}),
        ("TYPE_MISMATCH", "RealDiv", [np.int32(1), np.int32(2)], {}),
        ("TYPE_MISMATCH", "Exp", [np.int32(1)], {}),
    ],
)
def test_errors(session, reason, op, inputs, attrs):
    feeds = {session.placeholder(x.dtype): x for x in inputs}
    with fails(reason):
        session.run(session.op(op, *feeds, **attrs), feeds)
