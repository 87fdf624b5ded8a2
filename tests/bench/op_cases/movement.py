import numpy as np

from tests.bench.op_case import Case, Onnx, f16, f32, f64, fed, first, i32, u8

SQUARE = 1001, 999
IMAGES = 8, 56, 56, 32
TRANSPOSES = [
    (SQUARE, [1, 0]),
    ((1024, 1024), [1, 0]),
    ((300_000, 3), [1, 0]),
    ((3, 300_000), [1, 0]),
    (IMAGES, [0, 3, 1, 2]),
    ((8, 3, 224, 224), [0, 2, 3, 1]),
    ((8, 128, 12, 64), [0, 2, 1, 3]),
    ((8, 128, 12, 64), [0, 2, 3, 1]),
    ((500, 600, 3), [1, 0, 2]),
    ((50_000, 3, 3), [0, 2, 1]),
    ((9, 11, 13, 15, 17), [4, 2, 0, 3, 1]),
    ((7, 33), [1, 0]),
]
PADS = [
    (SQUARE, [[3, 2], [1, 4]]),
    ((4, 224, 224, 3), [[0, 0], [3, 3], [3, 3], [0, 0]]),
    ((150_000, 3), [[0, 0], [0, 1]]),
]


def transpose(data, order):
    return Case("Transpose", data, order, onnx=Onnx("Transpose", first(1), perm=order))


def concat(data, count, axis):
    return Case("ConcatV2", [data] * count, axis, onnx=Onnx("Concat", first(count), axis=axis))


def split(data, count, axis):
    onnx = Onnx("Split", lambda _, x: [x], axis=axis, num_outputs=count)
    return Case("Split", axis, data, num_split=count, onnx=onnx)


def pad(op, data, pads, **attrs):
    mode = attrs.get("mode", "constant").lower()
    return Case(
        op, data, pads, **attrs, onnx=Onnx("Pad", lambda x, p: [x, np.ravel(pads, "F")], mode=mode)
    )


def strided_slice(data, begin, end, strides):
    onnx = Onnx("Slice", lambda x, b, e, s: [x, b, e, np.arange(len(begin)), s])
    return Case("StridedSlice", data, begin, end, strides, onnx=onnx)


CASES = [
    *(transpose(f32(*shape), order) for shape, order in TRANSPOSES),
    *(transpose(make(*s), order) for make in (u8, f16, f64) for s, order in TRANSPOSES[:6:5]),
    *(concat(f32(701, 333), 3, axis) for axis in (0, 1)),
    *(concat(f32(100_000, width), 3, 1) for width in (1, 3)),
    concat(f32(64, 100), 100, 1),
    concat(u8(*IMAGES), 2, 3),
    concat(f32(7, 33), 2, 1),
    *(Case("Pack", [f32(200_000)] * 3, axis=axis) for axis in (0, 1)),
    *(split(f32(*shape), 3, 1) for shape in (SQUARE, (300_000, 3), (7, 33))),
    Case("Unpack", f32(64, 16, 999), num=16, axis=1),
    *(
        Case("Tile", f32(*shape), times, onnx="Tile")
        for shape, times in [
            ((301, 299), [3, 3]),
            ((1, 999), [999, 1]),
            ((999, 1), [1, 999]),
            ((100_000, 2), [1, 3]),
        ]
    ),
    *(
        Case("BroadcastTo", f32(*shape), list(SQUARE), onnx="Expand")
        for shape in [(999,), (1001, 1)]
    ),
    *(pad("Pad", f32(*shape), pads) for shape, pads in PADS),
    *(pad("MirrorPad", f32(*shape), pads, mode="REFLECT") for shape, pads in PADS),
    strided_slice(f32(*SQUARE), [1, 5], [990, 900], [1, 1]),
    strided_slice(f32(*SQUARE), [0, 0], [1001, 999], [2, 2]),
    strided_slice(f32(300_000, 4), [0, 1], [300_000, 4], [1, 1]),
    strided_slice(u8(900, 900, 3), [0, 0], [900, 900], [2, 2]),
    *(Case("ReverseV2", f32(*SQUARE), [axis]) for axis in (0, 1)),
    *(Case("ReverseV2", u8(900, 900, 3), [axis]) for axis in (1, 2)),
    Case("ReverseSequence", f32(64, 100, 64), i32(64), seq_dim=1),
    *(Case("Roll", f32(*SQUARE), [7], [axis]) for axis in (0, 1)),
    *(Case(op, f32(*IMAGES), block_size=2) for op in ("DepthToSpace", "SpaceToDepth")),
    Case("SpaceToBatchND", f32(*IMAGES), [2, 2], [[1, 1], [1, 1]]),
    Case("BatchToSpaceND", f32(*IMAGES), [2, 2], [[1, 1], [1, 1]]),
    Case("MatrixBandPart", f32(*SQUARE), 0, -1, onnx=Onnx("Trilu", first(1))),
    Case("MatrixBandPart", f32(5000, 9, 9), 0, -1, onnx=Onnx("Trilu", first(1))),
    Case("MatrixDiag", f32(50, 101)),
    Case("MatrixSetDiag", f32(50, 101, 101), f32(50, 101)),
    Case("MatrixDiagPart", f32(50_000, 3, 3)),
    Case("Fill", list(SQUARE), f32(), onnx=Onnx("Expand", lambda shape, x: [x, shape])),
    *(
        Case("Range", *(fed(x, t) for x in (0, 500_000, 1)), onnx="Range")
        for t in ("int64", "float32")
    ),
]
