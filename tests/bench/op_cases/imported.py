"""Ops of ONNX that have no twin in TensorFlow, and so become several of graphd's."""

import numpy as np

from tests.bench.op_case import Imported, f16, f32, flags, i64, u8, uniform, weights

N = 500_003
SQUARE = 701, 699
IMAGES = 4, 64, 40, 40
CHANNELS = weights(f32(64, low=0.5))
ROWS = f32(512, 768), weights(f32(768)), weights(f32(768))
SCALE, ZERO = np.float32(0.02), np.uint8(128)


def permutations(axis):
    return f32(*SQUARE).then(f"permutations along {axis}", lambda x: np.argsort(x, axis))


CASES = [
    *(
        Imported(op, f32(N))
        for op in "HardSigmoid HardSwish Mish Celu ThresholdedRelu Shrink IsInf".split()
    ),
    *(Imported("Gelu", f32(N), approximate=form) for form in ("none", "tanh")),
    Imported("PRelu", f32(*IMAGES), weights(f32(64, 1, 1))),
    *(Imported(op, *[f32(N)] * 3) for op in ("Mean", "Min")),
    Imported("Mod", i64(N), np.int64(7)),
    Imported("BitShift", u8(N), u8(N, high=8), direction="RIGHT"),
    Imported("Pow", f32(N), np.int64(2)),
    *(
        Imported(f"Reduce{op}", f32(*SQUARE, low=0.1), [axis])
        for op in ("L1", "L2", "SumSquare", "LogSum", "LogSumExp")
        for axis in (0, 1)
    ),
    *(
        Imported(op, f32(*shape), axis=1)
        for op in ("Softmax", "LogSoftmax")
        for shape in (IMAGES, (1, 3, 300, 300))
    ),
    *(
        Imported(op, f32(*SQUARE), axis=axis)
        for op in ("Hardmax", "LpNormalization")
        for axis in (0, 1)
    ),
    Imported("ArgMax", f32(*SQUARE), axis=1, select_last_index=1),
    Imported("ArgMax", f32(1, 21, 200, 200), axis=1),
    Imported("TopK", f32(*SQUARE), [10], axis=0, outputs=2),
    Imported("TopK", f32(*SQUARE), [10], largest=0, outputs=2),
    Imported("LayerNormalization", *ROWS),
    Imported("LayerNormalization", f16(512, 768), weights(f16(768))),
    Imported("LayerNormalization", f32(20_000, 24), weights(f32(24))),
    Imported("InstanceNormalization", f32(*IMAGES), CHANNELS, CHANNELS),
    Imported("GroupNormalization", f32(*IMAGES), CHANNELS, CHANNELS, num_groups=8),
    Imported("BatchNormalization", f32(*IMAGES), *[CHANNELS] * 4),
    Imported("MeanVarianceNormalization", f32(*IMAGES)),
    *(Imported(op, f32(*IMAGES)) for op in ("GlobalAveragePool", "GlobalMaxPool")),
    *(Imported("GatherElements", f32(*SQUARE), permutations(axis), axis=axis) for axis in (0, 1)),
    *(
        Imported(
            "ScatterElements",
            f32(*SQUARE),
            permutations(axis),
            f32(*SQUARE),
            axis=axis,
            reduction=way,
        )
        for axis in (0, 1)
        for way in ("none", "add")
    ),
    Imported("Gather", f32(N), i64(N, low=-N, high=N)),
    Imported("Gather", f32(100_000, 5), np.int64(2), axis=1),
    Imported("GatherND", f32(16, 500, 64), i64(16, 300, 1, high=500), batch_dims=1),
    Imported("Compress", f32(20_000, 16), flags(20_000), axis=0),
    Imported("OneHot", i64(5000, high=100), np.int64(100), [0.0, 1.0]),
    Imported("Unique", i64(100_000, high=5000), outputs=4),
    Imported("Pad", f32(*IMAGES), [0, 0, 1, 2] * 2, mode="edge"),
    Imported("DepthToSpace", f32(*IMAGES), blocksize=2, mode="CRD"),
    Imported("SpaceToDepth", f32(*IMAGES), blocksize=2),
    Imported("QuantizeLinear", f32(N), SCALE, ZERO),
    Imported("QuantizeLinear", f32(*IMAGES), CHANNELS),
    Imported("DequantizeLinear", u8(N), SCALE, ZERO),
    Imported("DequantizeLinear", uniform("int8", *IMAGES), CHANNELS),
    Imported("DynamicQuantizeLinear", f32(N), outputs=3),
    Imported("SoftmaxCrossEntropyLoss", f32(256, 1000), i64(256, high=1000)),
    Imported("Det", f32(2000, 4, 4)),
    *(
        Imported("DFT", f32(count, length, 2))
        for count, length in [(64, 1024), (64, 400), (1, 65_536), (16, 251)]
    ),
    Imported("STFT", f32(1, 48_000, 1), np.int64(160), weights(f32(400))),
    Imported("GridSample", f32(1, 32, 64, 64), f32(1, 64, 64, 2, low=-1, high=1)),
    Imported("NonMaxSuppression", f32(1, 3000, 4, low=0), f32(1, 4, 3000), [100], [0.5]),
]
