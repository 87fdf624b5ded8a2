"""Quantised products against exact sums in NumPy, and QDQ patterns against ONNX Runtime."""

import itertools

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from onnx import helper

from tests.support.onnx_models import check_model, make_model, run_in_graphd

RANDOM = np.random.default_rng(11)
TYPES = pytest.mark.parametrize(
    ("left", "right"), list(itertools.product([np.uint8, np.int8], repeat=2))
)


def draw(dtype, *shape):
    limits = np.iinfo(dtype)
    return np.asarray(RANDOM.integers(limits.min, limits.max + 1, shape), dtype)


def check_exact(session, op, operands, expected, **attributes):
    """With all but the first operand as constants, and with none."""
    node = helper.make_node(op, list(operands), ["y"], **attributes)
    for fed in ["x"], operands:
        feeds = {name: operands[name] for name in fed}
        constants = {name: value for name, value in operands.items() if name not in fed}
        model = make_model([node], feeds, ["y"], constants, symbolic=["x"])
        actual = run_in_graphd(session, model, feeds)["y"]
        np.testing.assert_array_equal(actual, expected.astype(np.int32), strict=True)


@TYPES
@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 9, 67, 50), (3, 0, 4), (130, 4200, 97)])
@pytest.mark.parametrize("by_column", [False, True])
def test_matmul_integer(session, left, right, shape, by_column):
    x, w = draw(left, *shape[:-1]), draw(right, *shape[-2:])
    x_zero, w_zero = draw(left), draw(right, *shape[-1:] * by_column)
    expected = (x - np.float64(x_zero)) @ (w - np.float64(w_zero))
    check_exact(session, "MatMulInteger", dict(x=x, w=w, xz=x_zero, wz=w_zero), expected)


@TYPES
@pytest.mark.parametrize(("channels", "taps", "groups"), [(3, 3, 1), (8, 1, 1), (6, 2, 2)])
@pytest.mark.parametrize("symmetric", [False, True])
def test_conv_integer(session, left, right, channels, taps, groups, symmetric):
    x, w = draw(left, 2, channels, 9, 8), draw(right, 10, channels // groups, taps, taps)
    x_zero = draw(left)
    w_zero = np.full(10, 128 * (right is np.uint8), right) if symmetric else draw(right, 10)
    pad = taps // 2
    image = np.pad(x - np.float64(x_zero), [(0, 0), (0, 0), (pad, 0), (0, pad)])
    patches = sliding_window_view(image, (taps, taps), (2, 3))[:, :, :: 1 + pad]
    filters = w - np.float64(w_zero)[:, None, None, None]
    parts = zip(np.split(patches, groups, 1), np.split(filters, groups), strict=True)
    expected = np.concatenate([np.einsum("nchwij,fcij->nfhw", *part) for part in parts], 1)
    window = dict(pads=[pad, 0, 0, pad], strides=[1 + pad, 1], group=groups)
    check_exact(session, "ConvInteger", dict(x=x, w=w, xz=x_zero, wz=w_zero), expected, **window)


@TYPES
@pytest.mark.parametrize(
    ("op", "x_shape", "w_shape", "axis", "attributes", "kernel"),
    [
        ("MatMul", (2, 5, 6), (6, 6), None, {}, "ByteMatMul"),
        ("MatMul", (2, 5, 6), (6, 6), 1, {}, "ByteMatMul"),
        ("MatMul", (2, 5, 6), (6, 6), 0, {}, "BatchMatMulV2"),
        ("Gemm", (5, 6), (6, 6), 0, dict(transB=1), "ByteMatMul"),
        ("Gemm", (5, 6), (6, 6), 1, dict(transB=1), "MatMul"),
        ("Conv", (2, 4, 7), (4, 4, 3), 0, dict(pads=[1, 1]), "ByteConvolution"),
        ("Conv", (2, 4, 7), (4, 4, 3), 1, {}, "Convolution"),
    ],
)
def test_dequantised_operands(session, left, right, op, x_shape, w_shape, axis, attributes, kernel):
    count = () if axis is None else (w_shape[axis],)
    constants = {
        "xs": np.float32(0.01),
        "xz": draw(left),
        "w": draw(right, *w_shape),
        "ws": np.float32(RANDOM.uniform(0.001, 0.01, count)),
        "wz": draw(right, *count),
    }
    nodes = [
        helper.make_node("DequantizeLinear", ["x", "xs", "xz"], ["a"]),
        helper.make_node("DequantizeLinear", ["w", "ws", "wz"], ["b"], axis=axis or 0),
        helper.make_node(op, ["a", "b"], ["y"], **attributes),
    ]
    feeds = {"x": draw(left, *x_shape)}
    model = make_model(nodes, feeds, ["y"], constants)
    check_model(session, model, feeds)
    imported = session.import_model(model.SerializeToString())
    events = session.trace([imported.outputs[0].tensor], {imported.inputs[0].tensor: feeds["x"]})
    assert kernel in [event.op for event in events]
