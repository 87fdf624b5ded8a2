import numpy as np

from tests.bench.op_case import Case, f32, f64

N = 50_001

CASES = [
    case
    for make in (f32, f64)
    for case in (
        *(Case(op, make(N, low=0.1, high=20)) for op in ("Lgamma", "Digamma")),
        *(Case(op, make(N, low=0.001, high=0.999)) for op in ("Ndtri", "Erfinv")),
        Case("Erfc", make(N)),
        *(
            Case(op, make(N, low=0.5, high=9), make(N, low=0.5, high=9))
            for op in ("Igamma", "Igammac", "IgammaGradA", "RandomGammaGrad")
        ),
        Case("Zeta", make(N, low=1.5, high=5), make(N, low=1, high=5)),
        Case("Polygamma", make(N, low=1, high=4).then("whole", np.round), make(N, low=1, high=5)),
        Case("Betainc", *[make(N, low=0.5, high=9)] * 2, make(N, low=0, high=1)),
    )
]
