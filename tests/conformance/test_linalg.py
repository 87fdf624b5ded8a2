"""Linear systems and decompositions, against TensorFlow, NumPy and their definitions."""

import numpy as np
import pytest

from tests.support.raw_client import fails

FLOATS = [np.float32, np.float64]
# The largest is past every size at which the routines change to blocks.
SIZES = [1, 3, 35, 150]


def normal(shape, dtype=np.float64):
    return np.random.default_rng(list(shape)).standard_normal(shape).astype(dtype)


def well_conditioned(shape, dtype):
    size = shape[-1]
    return (normal(shape) / np.sqrt(max(size, 1)) + 4 * np.eye(size)).astype(dtype)


def transposed(matrices):
    return np.swapaxes(matrices, -1, -2)


def awkward_matrices():
    """Repeated, vanishing and extreme values, on which iterations stall or lose orthogonality."""
    rng = np.random.default_rng(5)
    index = np.arange(48)
    yield from (np.zeros((48, 48)), np.ones((48, 48)), np.eye(48), np.eye(48, k=1))
    yield from ((rng.random((48, 48)) < 0.04).astype(float) for _ in range(100))
    yield from ((index[:, None] % period == index % period) * 1.0 for period in range(2, 8))
    yield normal((48, 48)) * 10.0 ** (-7.0 * index[:, None])
    yield 1 / (index[:, None] + index + 1)
    yield np.eye(48) + 1e-15 * normal((48, 48))
    yield from (normal((48, 48)) * scale for scale in (1e-300, 1e300))


def decompose(session, op, matrices, **attrs):
    x = session.placeholder(matrices.dtype, matrices.shape)
    outputs = session.multi_op(op, x, **attrs)
    results = session.run(outputs, {x: matrices})
    for output, result in zip(outputs, results, strict=True):
        assert (tuple(session.shape(output)), matrices.dtype) == (result.shape, result.dtype)
    return results


def assert_close(actual, expected, matrices):
    """Each to within the rounding of its own matrix's norm."""
    norms = np.abs(matrices).sum(axis=-1).max(axis=-1, initial=0)
    norms = norms.reshape(norms.shape + (1,) * (expected.ndim - norms.ndim))
    assert actual.shape == expected.shape
    assert (np.abs(actual - expected) <= 200 * np.finfo(matrices.dtype).eps * norms).all()


def assert_orthonormal(vectors):
    gram = transposed(vectors) @ vectors
    identity = np.broadcast_to(np.eye(gram.shape[-1], dtype=gram.dtype), gram.shape)
    assert_close(gram, identity, identity)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("adjoint", [False, True])
@pytest.mark.parametrize("size", [0, *SIZES])
def test_solve_and_inverse(check_op, size, adjoint, dtype):
    matrices = well_conditioned((2, size, size), dtype)[:, ::-1].copy()  # So that rows must swap.
    check_op("MatrixSolve", matrices, normal((2, size, 3), dtype), adjoint=adjoint)
    check_op("MatrixInverse", matrices, adjoint=adjoint)


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("adjoint", [False, True])
@pytest.mark.parametrize("size", SIZES)
def test_triangular_solve_broadcasts(check_op, size, adjoint, lower):
    matrices = well_conditioned((2, 1, size, size), np.float64)
    check_op("MatrixTriangularSolve", matrices, normal((3, size, 2)), lower=lower, adjoint=adjoint)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("size", [0, *SIZES])
def test_cholesky_reads_the_lower_triangle(check_op, size, dtype):
    roots = well_conditioned((2, size, size), dtype)
    squares = roots @ transposed(roots)
    spoiled = np.where(np.tri(size, dtype=bool), squares, np.nan)
    check_op("Cholesky", spoiled, expected=np.linalg.cholesky(squares))


SHAPES = [(1, 1), (5, 3), (3, 5), (2, 3, 4, 4), (130, 70), (70, 130), (3, 0), (0, 3), (0, 2, 2)]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_qr(check_op, shape, full, dtype):
    matrices = normal(shape, dtype)
    expected = np.linalg.qr(matrices.astype(np.float64), "complete" if full else "reduced")
    check_op("Qr", matrices, full_matrices=full, expected=[x.astype(dtype) for x in expected])


def check_svd(session, matrices, full=False):
    s, u, v = decompose(session, "Svd", matrices, full_matrices=full)
    expected = np.linalg.svd(matrices, full_matrices=full)
    assert (u.shape, transposed(v).shape) == (expected.U.shape, expected.Vh.shape)
    assert_close(s, expected.S, matrices)
    rank = s.shape[-1]
    assert_close(u[..., :rank] * s[..., None, :] @ transposed(v[..., :rank]), matrices, matrices)
    assert_orthonormal(u)
    assert_orthonormal(v)
    np.testing.assert_array_equal(decompose(session, "Svd", matrices, compute_uv=False)[0], s)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_svd(session, shape, full, dtype):
    check_svd(session, normal(shape, dtype), full)


def check_eigen(session, matrices):
    symmetric = np.tril(matrices) + transposed(np.tril(matrices, -1))
    e, v = decompose(session, "SelfAdjointEigV2", matrices)
    assert_close(e, np.linalg.eigvalsh(symmetric), symmetric)
    assert_close(v * e[..., None, :] @ transposed(v), symmetric, symmetric)
    assert_orthonormal(v)
    alone, _ = decompose(session, "SelfAdjointEigV2", matrices, compute_v=False)
    np.testing.assert_array_equal(alone, e)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("size", [0, *SIZES])
def test_symmetric_eigenvalues(session, size, dtype):
    check_eigen(session, normal((2, size, size), dtype))


@pytest.mark.parametrize("check", [check_svd, check_eigen])
def test_awkward_matrices(session, check):
    check(session, np.stack(list(awkward_matrices())))


def test_narrow_floats_are_widened(check_op):
    matrix = well_conditioned((4, 4), np.float16)
    check_op("MatrixInverse", matrix, expected=np.linalg.inv(matrix.astype(float)).astype("f2"))


@pytest.mark.parametrize("matrix", [[[1.0, 2], [2, 4]], [[np.nan, 2], [2, 1]], np.zeros((70, 70))])
def test_singular_matrices_fail(session, matrix):
    for op, inputs in [("MatrixSolve", [matrix, matrix]), ("MatrixInverse", [matrix])]:
        with fails("BAD_VALUE", "not invertible"):
            session.run(session.op(op, *inputs))


def test_a_cholesky_factor_that_does_not_exist_is_nan(check_op):
    expected = np.array([[[np.nan, 0], [np.nan, np.nan]], [[2, 0], [0, 3]]])
    check_op("Cholesky", np.array([[[1.0, 2], [2, 1]], [[4, 0], [0, 9]]]), expected=expected)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("size", [2, 70])
def test_elements_that_are_not_finite(session, size, bad):
    matrices = well_conditioned((2, size, size), np.float64)
    matrices[0, 1, 0] = bad
    for result in decompose(session, "Svd", matrices):
        assert np.isnan(result[0]).all() and np.isfinite(result[1]).all()
    for op in ["Qr", "Cholesky"]:
        result = decompose(session, op, matrices)[-1]
        assert not np.isfinite(result[0]).all() and np.isfinite(result[1]).all()
    with fails("BAD_VALUE", "NaN or an infinity"):
        decompose(session, "SelfAdjointEigV2", matrices)


@pytest.mark.parametrize(
    ("op", "shapes", "phrase"),
    [
        ("Cholesky", [(2, 3)], "square"),
        ("SelfAdjointEigV2", [(2, 3)], "square"),
        ("MatrixInverse", [(3,)], "rank 2 or more"),
        ("Svd", [()], "rank 2 or more"),
        ("Qr", [(3,)], "rank 2 or more"),
        ("MatrixSolve", [(3, 3), (2, 1)], "right-hand side"),
        ("MatrixSolve", [(3, 3), (2, 3, 1)], "right-hand side"),
        ("MatrixTriangularSolve", [(2, 3, 3), (4, 3, 1)], "do not broadcast"),
    ],
)
def test_shapes_that_do_not_fit(session, op, shapes, phrase):
    feeds = {session.placeholder(np.float64): normal(shape) for shape in shapes}
    with fails("SHAPE_MISMATCH", phrase):
        session.run(session.op(op, *feeds), feeds)


@pytest.mark.parametrize(
    ("rows", "length"), [(19, 1), (19, 400), (3, 97), (11, 2 * 1009), (1, 4096), (2, 100_003)]
)
def test_fourier_transforms_of_any_length(session, rows, length):
    x = np.random.default_rng(0).standard_normal((rows, length, 2))
    source = session.placeholder(x.dtype)
    for inverse, transform in (False, np.fft.fft), (True, np.fft.ifft):
        actual = session.run(
            session.op("Fourier", source, inverse=inverse), {source: session.upload(x)}
        )
        expected = transform(x.view(complex)[..., 0])
        np.testing.assert_allclose(
            actual.view(complex)[..., 0], expected, rtol=0, atol=1e-14 * np.abs(expected).max()
        )
