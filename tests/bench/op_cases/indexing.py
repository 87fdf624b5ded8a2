import numpy as np

from tests.bench.op_case import Case, Onnx, f16, f32, f64, fed, first, flags, i32, i64, u8, variable

N = 300_007
# Tables, and how many of their rows are named.
TABLES = [((N,), N), ((50_000, 3), 100_000), ((20_000, 32), 20_000), ((5000, 384), 2000)]


def gather(data, count, rows, axis=0):
    return Case(
        "GatherV2", data, i64(count, high=rows), axis, onnx=Onnx("Gather", first(2), axis=axis)
    )


def ascending(count, high):
    return i32(count, high=high).then("sorted", np.sort)


def distinct(rows):
    return i64(rows).then("distinct", lambda x: np.argsort(x)[: rows // 2, None])


CASES = [
    *(gather(f32(*shape), count, shape[0]) for shape, count in TABLES),
    *(gather(make(N), N, N) for make in (u8, f16, i64)),
    gather(f32(1001, 999), 500, 999, axis=1),
    gather(f32(64, 129, 65), 100, 129, axis=1),
    gather(f32(30_000, 384), 16, 30_000),
    Case("GatherV2", f32(1001, 999), i32(1001, 200, high=999), 1, batch_dims=1),
    Case("GatherNd", f32(701, 701), i64(N, 2, high=701), onnx="GatherND"),
    Case("GatherNd", f32(100, 100, 64), i64(10_000, 2, high=100), onnx="GatherND"),
    *(
        case
        for (rows, *row), count in TABLES
        for case in (
            Case(
                "TensorScatterUpdate",
                f32(rows, *row),
                distinct(rows),
                f32(rows // 2, *row),
                onnx="ScatterND",
            ),
            Case("TensorScatterAdd", f32(rows, *row), i64(count, 1, high=rows), f32(count, *row)),
            Case("ScatterNd", i32(count, 1, high=rows), f32(count, *row), [rows, *row]),
            Case(
                "ResourceScatterAdd",
                variable(f32(rows, *row)),
                i32(count, high=rows),
                f32(count, *row),
            ),
            *(
                Case(f"Segment{op}", f32(count, *row), ascending(count, count // 10))
                for op in ("Sum", "Mean", "Max")
            ),
            *(
                Case(
                    f"UnsortedSegment{op}",
                    f32(count, *row),
                    i32(count, high=count // 10),
                    count // 10,
                )
                for op in ("Sum", "Max")
            ),
            Case(
                "SparseSegmentMean",
                f32(rows, *row),
                i32(count, high=rows),
                ascending(count, count // 10),
            ),
            Case("DynamicPartition", f32(count, *row), i32(count, high=3), num_partitions=3),
        )
    ),
    *(Case("UnsortedSegmentSum", make(N), i64(N, high=999), 999) for make in (f64, i32)),
    Case(
        "DynamicStitch",
        [distinct(N).then("flat", lambda x: np.argsort(x[:, 0]).astype("i"))],
        [f32(N // 2)],
    ),
    Case("OneHot", i64(1001, high=999), 999, 1.0, 0.0),
    Case("OneHot", i64(50_000, high=10), 10, 1.0, 0.0),
    Case("Where", flags(N), onnx=Onnx("NonZero", results=lambda x: [x.T])),
    Case("Where", flags(64, 129, 65), onnx=Onnx("NonZero", results=lambda x: [x.T])),
    Case("InvertPermutation", i32(N).then("shuffled", lambda x: np.argsort(x).astype("i"))),
    Case(
        "SparseTensorDenseMatMul",
        i64(20_000, 2, high=2000),
        f32(20_000),
        fed([2000] * 2, "int64"),
        f32(2000, 64),
    ),
]
