"""Narrow types and small sizes, for ops that the other families time in float."""

import numpy as np

from tests.bench.op_case import Case, Onnx, f16, f32, f64, fed, first, i32, i64, uniform

N = 300_007
SQUARE = 601, 599
NARROW = "bfloat16", "int8", "int16", "uint16", "uint32", "uint64"


def of(dtype, *shape):
    return uniform(dtype, *shape, low=1, high=9)


CASES = [
    *(
        case
        for dtype in NARROW
        for case in (
            *(Case(op, of(dtype, N), of(dtype, N), onnx=op) for op in ("Mul", "Div", "Equal")),
            Case("Maximum", of(dtype, *SQUARE), of(dtype, 599), onnx="Max"),
            Case("Max", of(dtype, *SQUARE), [1]),
            Case("Sum", of(dtype, 30_000, 10), [1]),
            Case("ArgMax", of(dtype, *SQUARE), 1),
            Case("Cast", of(dtype, N), DstT=np.dtype("float32")),
            Case("Cast", f32(N, low=0, high=99), DstT=np.dtype(dtype)),
        )
    ),
    *(
        Case(op, of(dtype, N), onnx=op)
        for op in ("Abs", "Neg", "Relu")
        for dtype in ("int8", "bfloat16")
    ),
    *(Case(op, of("bfloat16", *SQUARE)) for op in ("Tanh", "Sqrt", "Softmax")),
    Case("MatMul", of("bfloat16", 201, 199), of("bfloat16", 199, 203)),
    *(
        Case("UnsortedSegmentSum", make(30_000, 4), i32(30_000, high=9999), 9999)
        for make in (f16, f64)
    ),
    Case("Cumsum", f16(30_000, 10), 1),
    Case("TopKV2", f16(*SQUARE), 3),
    Case("AddN", [f16(N)] * 3, onnx="Sum"),
    Case("BiasAdd", f16(*SQUARE), f16(599)),
    Case("Cast", f32(7, 33), DstT=np.dtype("int32"), onnx=Onnx("Cast", to=6)),
    Case("AddV2", i64(), i64(), onnx="Add"),
    Case("GatherV2", f32(7, 33), i64(5, high=33), 1, onnx=Onnx("Gather", first(2), axis=1)),
    Case("Tile", f32(7, 33), [2, 2], onnx="Tile"),
    Case("Pad", f32(7, 33), [[1, 1], [1, 1]], onnx=Onnx("Pad", lambda x, _: [x, [1] * 4])),
    Case("Mean", f32(3, 7, 33), [0, 2], onnx=Onnx("ReduceMean", keepdims=0)),
    Case("Range", *(fed(x, "int64") for x in (0, 50, 1)), onnx="Range"),
]
