from tests.bench.op_case import Case, Onnx, f16, f32, f64, i32, i64, weights

SIZES = [
    (1, 768, 1024),
    (768, 1024, 1),
    (8, 384, 768),
    (301, 299, 303),
    (20_000, 3, 5),
    (5, 20_000, 3),
    (7, 33, 9),
]
BATCHES = [
    ((12, 128, 64), (12, 64, 128)),
    ((10_000, 3, 3), (10_000, 3, 3)),
    ((500, 4, 100), (500, 100, 25)),
    ((2000, 1, 64), (2000, 64, 1)),
    ((16, 32, 96), (96, 96)),
]
EQUATIONS = {
    "bhqd,bhkd->bhqk": [(2, 12, 128, 64)] * 2,
    "bqhd,bkhd->bhqk": [(2, 128, 12, 64)] * 2,
    "abc,cde->abde": [(8, 32, 256), (256, 4, 64)],
    "ij,ij->i": [(1001, 999)] * 2,
    "ij,ij->j": [(1001, 999)] * 2,
    "ij,ij->ij": [(701, 701)] * 2,
    "i,j->ij": [(1001,), (999,)],
    "bij,bj->bi": [(5000, 9, 9), (5000, 9)],
    "ijk->ki": [(64, 129, 65)],
    "bii->b": [(5000, 9, 9)],
}

CASES = [
    *(
        Case("MatMul", make(m, k), make(k, n), onnx="MatMul")
        for make in (f32, f64, i32, i64)
        for m, k, n in SIZES
    ),
    Case("MatMul", f16(301, 299), f16(299, 303), onnx="MatMul"),
    Case("MatMul", f64(32, 384), weights(f64(384, 768)), onnx="MatMul"),
    *(
        Case(
            "MatMul",
            make(301, 301),
            make(301, 301),
            transpose_a=a,
            transpose_b=b,
            onnx=Onnx("Gemm", transA=a, transB=b),
        )
        for make in (f32, f64)
        for a, b in [(True, False), (False, True)]
    ),
    *(
        Case("BatchMatMulV2", make(*x), make(*y), onnx="MatMul")
        for make in (f32, f64, i32)
        for x, y in BATCHES
    ),
    *(
        Case(
            "Einsum",
            [f32(*shape) for shape in shapes],
            equation=equation,
            onnx=Onnx("Einsum", equation=equation),
        )
        for equation, shapes in EQUATIONS.items()
    ),
    Case("Cross", f32(100_000, 3), f32(100_000, 3)),
]
