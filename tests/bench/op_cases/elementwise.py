import numpy as np

from tests.bench.op_case import Case, Onnx, f16, f32, f64, flags, i32, i64, u8, uniform

N = 500_003
SIDE = 701
# By TensorFlow's name: ONNX's, and the bounds of the input.
UNARY = {
    **{op: (op, -2, 2) for op in "Abs Neg Sign Floor Round Exp Tanh Sigmoid Erf Relu".split()},
    **{op: (op, -4, 4) for op in "Elu Selu Softplus Softsign Sinh Cosh Asinh Atan".split()},
    **{op: (op, -50, 50) for op in "Sin Cos".split()},
    **{op: (op, -1, 1) for op in "Tan Asin Acos Atanh".split()},
    **{op: (op, 1, 100) for op in "Sqrt Log Reciprocal Acosh".split()},
    **{op: (None, 0.1, 4) for op in "Rsqrt Log1p Expm1 Square Relu6".split()},
    "IsNan": ("IsNaN", -2, 2),
    "LeakyRelu": (Onnx("LeakyRelu", alpha=0.2), -2, 2),
}
BINARY = {
    "AddV2": "Add",
    "Mul": "Mul",
    "Maximum": "Max",
    "Less": "Less",
    "Equal": "Equal",
    "SquaredDifference": None,
    "FloorDiv": None,
    "FloorMod": None,
    "TruncateMod": Onnx("Mod", fmod=1),
}
BROADCASTS = [
    ((SIDE, SIDE), ()),
    ((SIDE, SIDE), (SIDE,)),
    ((SIDE, SIDE), (SIDE, 1)),
    ((SIDE, 1), (1, SIDE)),
    ((150_000, 3), (3,)),
    ((150_000, 3), (150_000, 1)),
    ((8, 64, 28, 28), (64, 1, 1)),
    ((8, 12, 65, 65), (8, 1, 1, 65)),
    ((300, 1, 3), (1, 300, 3)),
    ((7, 33), (33,)),
]
CASTS = [
    *((f32, to) for to in ("float16", "float64", "int32", "int64", "bool")),
    *((make, "float32") for make in (f16, f64, i32, i64, u8, flags)),
    (i64, "int32"),
    (i32, "int64"),
    (i32, "uint8"),
    (f64, "float16"),
]
ONNX_TYPES = dict(float32=1, uint8=2, int32=6, int64=7, bool=9, float16=10, float64=11)

CASES = [
    *(
        Case(op, make(N, low=low, high=high), onnx=onnx)
        for op, (onnx, low, high) in UNARY.items()
        for make in (f32, f64)
    ),
    *(Case(op, f16(N), onnx=op) for op in ("Neg", "Tanh", "Relu", "Exp")),
    *(Case(op, f32(257), onnx=op) for op in ("Neg", "Tanh", "Sigmoid", "Softplus", "Sinh")),
    *(Case("Abs", make(N), onnx="Abs") for make in (i32, i64)),
    *(
        Case(op, make(N), make(N, low=1), onnx=onnx)
        for op, onnx in BINARY.items()
        for make in (f32, f64, i32, i64)
    ),
    *(
        Case(op, make(N), make(N), onnx=BINARY[op])
        for op in ("AddV2", "Maximum", "Less")
        for make in (f16, u8)
    ),
    *(Case("Div", make(N), make(N, low=1), onnx="Div") for make in (f16, f32, f64, i32, i64)),
    *(Case("Div", make(N), make(low=2), onnx="Div") for make in (f32, i32, i64)),
    *(Case("Pow", make(N, low=0.1), make(N), onnx="Pow") for make in (f32, f64)),
    *(Case("Pow", f32(N, low=0.1), power, onnx="Pow") for power in (2.0, 3.0, 0.5, 1.7)),
    Case("Pow", i32(N, high=9), i32(N, high=9), onnx="Pow"),
    *(Case(op, f32(N), f32(N, low=1)) for op in ("Atan2", "DivNoNan", "Xlogy", "MulNoNan")),
    Case("Atan2", f64(N), f64(N)),
    *(Case("BitwiseAnd", make(N), make(N), onnx="BitwiseAnd") for make in (u8, i32)),
    *(Case(op, i32(N), i32(N, high=20)) for op in ("LeftShift", "RightShift")),
    Case("LogicalAnd", flags(N), flags(N), onnx="And"),
    Case("LogicalNot", flags(N), onnx="Not"),
    *(Case("Mul", f32(*x), f32(*y), onnx="Mul") for x, y in BROADCASTS),
    *(Case("AddV2", f64(*x), f64(*y), onnx="Add") for x, y in BROADCASTS[2::3]),
    Case("AddV2", f32(SIDE, SIDE).T, f32(SIDE, SIDE), onnx="Add"),
    Case("AddV2", f32(8 << 20), f32(8 << 20), onnx="Add"),
    Case("Tanh", f32(SIDE, SIDE).T, onnx="Tanh"),
    Case("BiasAdd", f32(SIDE, SIDE), f32(SIDE), onnx="Add"),
    *(Case("AddN", [f32(N)] * count, onnx="Sum") for count in (3, 9)),
    *(Case("SelectV2", flags(N), make(N), make(N), onnx="Where") for make in (u8, f32, i64)),
    Case("SelectV2", flags(SIDE, 1), f32(SIDE, SIDE), 0.0, onnx="Where"),
    Case("ClipByValue", f32(N), -1.0, 1.0, onnx="Clip"),
    *(
        Case("Cast", make(N), DstT=np.dtype(to), onnx=Onnx("Cast", to=ONNX_TYPES[to]))
        for make, to in CASTS
    ),
    Case("Cast", f32(N), DstT=np.dtype("bfloat16")),
    Case("Cast", uniform("bfloat16", N), DstT=np.dtype("float32")),
]
