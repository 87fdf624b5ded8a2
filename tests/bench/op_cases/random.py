import numpy as np

from tests.bench.op_case import Case, f32, f64, fed, i32, same_distribution

N = 300_007


def draws(op, *inputs, **attrs):
    return Case(op, *inputs, agree=same_distribution, **attrs)


CASES = [
    *(
        draws(op, [N], dtype=np.dtype(dtype))
        for op in ("RandomUniform", "RandomStandardNormal", "TruncatedNormal")
        for dtype in ("float16", "float32", "float64")
    ),
    draws("RandomUniform", [257], dtype=np.dtype("float32")),
    *(draws("RandomUniformInt", [N], fed(0, t), fed(999, t)) for t in ("int32", "int64")),
    *(Case(op, [N], fed([1, 2])) for op in ("StatelessRandomUniform", "StatelessRandomNormal")),
    *(draws("RandomGamma", [50_000], fed(alpha, "float32")) for alpha in (0.5, 1, 4)),
    draws("RandomGamma", [1], f64(50_000, low=0.5, high=9)),
    *(draws("RandomPoissonV2", [50_000], fed(rate, "float32")) for rate in (3, 50)),
    draws("RandomPoissonV2", [1], f32(50_000, low=1, high=30)),
    *(
        draws("Multinomial", f32(*shape), count)
        for shape, count in [((64, 5000), 4), ((4, 100), 10_000)]
    ),
    *(draws("RandomShuffle", data) for data in (i32(N), f32(5000, 128))),
]
