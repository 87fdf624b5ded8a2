from tests.bench.op_case import Case, f16, f32, f64, i32, variable

N = 500_003
GRADIENTS = (
    "Relu Relu6 LeakyRelu Elu Selu Softplus Softsign Tanh Sigmoid Sqrt Rsqrt Reciprocal".split()
)
STATE, GRADIENT = variable(f32(N, low=0.5)), f32(N)
TABLE, ROWS = (
    variable(f32(20_000, 64, low=0.5)),
    (f32(2000, 64), i32(20_000).then("distinct", lambda x: x.argsort()[:2000])),
)

CASES = [
    *(Case(f"{op}Grad", f32(N, low=0.5), f32(N)) for op in GRADIENTS),
    *(Case(f"{op}Grad", make(N), make(N)) for op in ("Relu", "Tanh") for make in (f16, f64)),
    *(Case("BiasAddGrad", f32(*shape)) for shape in [(1001, 999), (8, 56, 56, 32), (64, 10)]),
    *(
        case
        for rows, classes in [(256, 1000), (20_000, 10), (64, 10)]
        for case in (
            Case("SoftmaxCrossEntropyWithLogits", f32(rows, classes), f32(rows, classes, low=0)),
            Case(
                "SparseSoftmaxCrossEntropyWithLogits", f32(rows, classes), i32(rows, high=classes)
            ),
        )
    ),
    Case("StridedSliceGrad", [1001, 999], [1, 5], [901, 905], [1, 2], f32(900, 450)),
    Case("MirrorPadGrad", f32(1001, 999), [[3, 2], [1, 4]], mode="REFLECT"),
    Case("SparseSegmentMeanGrad", f32(100, 64), i32(5000, high=5000), i32(5000), 5000),
    Case("AssignAddVariableOp", STATE, GRADIENT),
    Case("ResourceApplyGradientDescent", STATE, 0.1, GRADIENT),
    Case("ResourceApplyMomentum", *[STATE] * 2, 0.1, GRADIENT, 0.9),
    Case("ResourceApplyKerasMomentum", *[STATE] * 2, 0.1, GRADIENT, 0.9),
    Case("ResourceApplyAdagradV2", *[STATE] * 2, 0.1, 1e-7, GRADIENT),
    Case("ResourceApplyAdadelta", *[STATE] * 3, 0.1, 0.9, 1e-7, GRADIENT),
    Case("ResourceApplyRMSProp", *[STATE] * 3, 0.1, 0.9, 0.5, 1e-7, GRADIENT),
    Case("ResourceApplyAdam", *[STATE] * 3, 0.9, 0.99, 0.1, 0.9, 0.99, 1e-7, GRADIENT),
    Case("ResourceApplyAdaMax", *[STATE] * 3, 0.9, 0.1, 0.9, 0.99, 1e-7, GRADIENT),
    Case("ResourceApplyFtrl", *[STATE] * 3, GRADIENT, 0.1, 0.01, 0.01, -0.5),
    Case("ResourceApplyProximalAdagrad", *[STATE] * 2, 0.1, 0.01, 0.01, GRADIENT),
    Case("ResourceSparseApplyAdagrad", *[TABLE] * 2, 0.1, *ROWS),
    Case("ResourceSparseApplyMomentum", *[TABLE] * 2, 0.1, *ROWS, 0.9),
]
