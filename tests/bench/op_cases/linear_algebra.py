import numpy as np

from tests.bench.op_case import Case, f32, f64, same_magnitudes


def definite(make, batch, side):
    """Its eigenvalues are apart, and its determinant is in range."""
    spread = np.diag(np.geomspace(0.25, 4, side))
    return make(*batch, side, side).then(
        "definite", lambda x: ((x + x.swapaxes(-1, -2)) / side**2 / 8 + spread).astype(x.dtype)
    )


CASES = [
    case
    for make, batch, side in [(f32, [], 200), (f64, [], 200), (f32, [2000], 3), (f64, [100], 17)]
    for matrix, others in [(definite(make, batch, side), make(*batch, side, side // 3))]
    for case in (
        *(Case(op, matrix) for op in ("Cholesky", "MatrixInverse", "MatrixDeterminant", "Lu")),
        *(Case(op, matrix, others) for op in ("MatrixSolve", "MatrixTriangularSolve")),
        Case("MatrixSolveLs", matrix, others, np.float64(0)),
        *(Case(op, matrix, agree=same_magnitudes) for op in ("Qr", "Svd", "SelfAdjointEigV2")),
    )
]
