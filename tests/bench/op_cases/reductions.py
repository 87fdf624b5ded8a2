import numpy as np

from tests.bench.op_case import Case, Onnx, f16, f32, f64, first, flags, i32, i64, u8

N = 1_000_003
# Shapes, and the axis to work along.
ALONG = [
    ((N,), 0),
    ((1001, 999), 0),
    ((1001, 999), 1),
    ((300_000, 3), 0),
    ((300_000, 3), 1),
    ((3, 300_000), 0),
    ((60_000, 17), 1),
    ((64, 129, 65), 1),
    ((10_000, 9, 5), 1),
    ((7, 33), 1),
]
SEVERAL = [((16, 64, 28, 28), axes) for axes in ([2, 3], [0, 2, 3], [0, 1, 2], [1, 3])]
SQUARE = ALONG[1:3]


def reduction(op, data, axes):
    return Case(op, data, axes, onnx=Onnx(f"Reduce{op}", keepdims=0))


def arg_max(data, axis):
    return Case("ArgMax", data, axis, onnx=Onnx("ArgMax", first(1), axis=axis, keepdims=0))


def top_k(data, k):
    return Case("TopKV2", data, k, onnx=Onnx("TopK", lambda x, _: [x, [k]]))


ROWS = [(1001, 999), (60_000, 10), (4, 50_257), (3072, 128), (7, 33)]
CASES = [
    *(reduction(op, f32(*shape), [axis]) for op in ("Sum", "Max") for shape, axis in ALONG),
    *(reduction("Mean", f32(*shape), axes) for shape, axes in SEVERAL),
    *(
        reduction(op, make(*shape), [axis])
        for op, makes in (("Sum", (f64, i32, i64)), ("Min", (f16, f64, u8, i32)), ("Mean", [i32]))
        for make in makes
        for shape, axis in SQUARE
    ),
    reduction("Sum", f16(30_000, 32), [1]),
    reduction("Sum", f32(1001, 999).T, [1]),
    *(reduction("Prod", f32(*shape, low=0.99, high=1.01), [axis]) for shape, axis in SQUARE),
    *(Case(op, flags(*shape), [axis]) for op in ("Any", "All") for shape, axis in SQUARE),
    Case("EuclideanNorm", f32(1001, 999), [1], onnx="ReduceL2"),
    Case("L2Loss", f32(N)),
    *(arg_max(f32(*shape), axis) for shape, axis in ALONG),
    *(arg_max(make(1001, 999), 1) for make in (f16, f64, i32, u8)),
    *(Case("Cumsum", f32(*shape), axis, onnx="CumSum") for shape, axis in ALONG),
    *(Case("Cumsum", make(1001, 999), 1, onnx="CumSum") for make in (f64, i32, i64)),
    Case("Cumsum", f32(1001, 999), 1, reverse=True, exclusive=True),
    Case("Cumprod", f32(1001, 999, low=0.99, high=1.01), 1),
    Case("CumulativeLogsumexp", f32(301, 299), 1),
    *(Case(op, f32(*shape), onnx=op) for op in ("Softmax", "LogSoftmax") for shape in ROWS),
    *(Case("Softmax", make(1001, 999), onnx="Softmax") for make in (f16, f64)),
    *(top_k(f32(*shape), k) for shape in ROWS for k in (1, 5)),
    *(top_k(f32(*shape), k) for shape, k in [((N,), 100), ((4, 50_257), 2000), ((64, 999), 300)]),
    *(top_k(make(100_003), 100_003) for make in (f32, f64, i32)),
    *(top_k(f32(*shape), shape[1]) for shape in [(100, 999), (10_000, 10)]),
    Case("NthElement", f32(300, 999), 499),
    Case("InTopKV2", f32(1001, 999), i32(1001, high=999), 5),
    *(Case("Unique", i64(200_000, high=high)) for high in (100, 10**9)),
    Case("UniqueWithCounts", i32(200_000, high=5000)),
    Case("Bincount", i32(N, high=1000), 1000, np.float32([])),
    Case("HistogramFixedWidth", f32(N), [-2.0, 2.0], 64),
    Case("Bucketize", f32(200_000), boundaries=[-1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5]),
    Case("LowerBound", f32(4, 10_000).then("sorted", np.sort), f32(4, 30_000)),
]
