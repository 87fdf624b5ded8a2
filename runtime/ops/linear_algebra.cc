// Linear systems and decompositions, of each matrix in the last two axes.

#include <algorithm>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/linalg/linalg.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/matrix_rules.h"

namespace graphd::runtime {
namespace {

constexpr unsigned kMatrices = kT | kStrided;

const Attr<bool> kAdjoint{"adjoint", false};
const Attr<bool> kLower{"lower", true};
const Attr<bool> kFullMatrices{"full_matrices", false};
const Attr<bool> kComputeUv{"compute_uv", true};
const Attr<bool> kComputeV{"compute_v", true};
const Attr<DType> kOutputIdxType{"output_idx_type", DType::kInt32};

MatrixShape SquareInput(const InferContext& context) {
  MatrixShape matrix = MatrixInput(context, 0);
  const std::optional<int64_t> size = MergeDims(matrix.rows, matrix.columns);
  Require(size.has_value(), kShapeMismatch, "the matrices must be square, got shape {}",
          context.shape(0));
  matrix.rows = matrix.columns = *size;
  return matrix;
}

int64_t ShorterSide(const MatrixShape& matrix) {
  if (matrix.rows == 0 || matrix.columns == 0) return 0;
  static_assert(kUnknownDim < 0);
  return std::min(matrix.rows, matrix.columns);
}

void InferSquare(InferContext& context) {
  const MatrixShape matrix = SquareInput(context);
  context.AddOutput(context.dtype(0), Concatenate(matrix.batch, {matrix.rows, matrix.columns}));
}

void InferSystem(InferContext& context, bool broadcasts) {
  const MatrixShape matrix = SquareInput(context);
  const MatrixShape rhs = MatrixInput(context, 1);
  const std::optional<int64_t> rows = MergeDims(matrix.rows, rhs.rows);
  const std::optional<Shape> batch =
      broadcasts ? Broadcast(matrix.batch, rhs.batch) : Merge(matrix.batch, rhs.batch);
  Require(rows && batch, kShapeMismatch,
          "a matrix of shape {} takes no right-hand side of shape {}", context.shape(0),
          context.shape(1));
  context.AddOutput(context.dtype(0), Concatenate(*batch, {*rows, rhs.columns}));
}

void InferQr(InferContext& context) {
  const MatrixShape matrix = MatrixInput(context, 0);
  const int64_t inner = context.attr(kFullMatrices) ? matrix.rows : ShorterSide(matrix);
  context.AddOutput(context.dtype(0), Concatenate(matrix.batch, {matrix.rows, inner}));
  context.AddOutput(context.dtype(0), Concatenate(matrix.batch, {inner, matrix.columns}));
}

void InferSvd(InferContext& context) {
  const MatrixShape matrix = MatrixInput(context, 0);
  context.AddOutput(context.dtype(0), Concatenate(matrix.batch, {ShorterSide(matrix)}));
  for (const int64_t side : {matrix.rows, matrix.columns}) {
    const int64_t vectors = context.attr(kFullMatrices) ? side : ShorterSide(matrix);
    context.AddOutput(context.dtype(0), context.attr(kComputeUv)
                                            ? Concatenate(matrix.batch, {side, vectors})
                                            : Shape{0});
  }
}

void InferEigen(InferContext& context) {
  const MatrixShape matrix = SquareInput(context);
  context.AddOutput(context.dtype(0), Concatenate(matrix.batch, {matrix.rows}));
  context.AddOutput(context.dtype(0), context.attr(kComputeV)
                                          ? Concatenate(matrix.batch, {matrix.rows, matrix.rows})
                                          : Shape{0});
}

Tensor* OptionalOutput(KernelContext& context, int index, const Attr<bool>& wanted) {
  Tensor& output = context.AllocateOutput(index);
  return context.attr(wanted) ? &output : nullptr;
}

void Solve(KernelContext& context) {
  kernels::Solve(MatricesOf(context, 0, kAdjoint), context.input(1), context.AllocateOutput(0),
                 context.workspace());
}

void SolveTriangular(KernelContext& context) {
  const bool lower = context.attr(kLower) != context.attr(kAdjoint);
  kernels::SolveTriangular(MatricesOf(context, 0, kAdjoint),
                           lower ? kernels::Triangle::kLower : kernels::Triangle::kUpper,
                           context.input(1), context.AllocateOutput(0), context.workspace());
}

void Invert(KernelContext& context) {
  kernels::Invert(MatricesOf(context, 0, kAdjoint), context.AllocateOutput(0), context.workspace());
}

void InferDeterminant(InferContext& context) {
  context.AddOutput(context.dtype(0), SquareInput(context).batch);
}

void Determinant(KernelContext& context) {
  kernels::Determinant(context.input(0), context.AllocateOutput(0), context.workspace());
}

void InferLogDeterminant(InferContext& context) {
  InferDeterminant(context);
  InferDeterminant(context);
}

void LogDeterminant(KernelContext& context) {
  kernels::LogDeterminant(context.input(0), context.AllocateOutput(0), context.AllocateOutput(1),
                          context.workspace());
}

void InferLu(InferContext& context) {
  InferSquare(context);
  const MatrixShape matrix = SquareInput(context);
  context.AddOutput(TypeAttr(context, kOutputIdxType, kIndexTypes),
                    Concatenate(matrix.batch, {matrix.rows}));
}

void Lu(KernelContext& context) {
  Tensor rows = Tensor::Allocate(DType::kFloat64, context.output_shape(1), context.account());
  kernels::Lu(context.input(0), context.AllocateOutput(0), rows, context.workspace());
  context.SetOutput(1, kernels::CastTo(context.attr(kOutputIdxType), rows, context.workspace()));
}

void Cholesky(KernelContext& context) {
  kernels::Cholesky(context.input(0), context.AllocateOutput(0), context.workspace());
}

void Qr(KernelContext& context) {
  kernels::Qr(context.input(0), context.AllocateOutput(0), context.AllocateOutput(1),
              context.workspace());
}

void Svd(KernelContext& context) {
  kernels::Svd(context.input(0), context.AllocateOutput(0), OptionalOutput(context, 1, kComputeUv),
               OptionalOutput(context, 2, kComputeUv), context.workspace());
}

void SymmetricEigen(KernelContext& context) {
  kernels::SymmetricEigen(context.input(0), context.AllocateOutput(0),
                          OptionalOutput(context, 1, kComputeV), context.workspace());
}

const RegisterOps kOps{
    {.name = "MatrixSolve",
     .doc = "The x for which matrix x = rhs. Fails on a singular matrix.",
     .inputs = {{"matrix", kFloats, kMatrices}, {"rhs", kFloats, kMatrices}},
     .attrs = {&kAdjoint},
     .traits = kWidens,
     .infer = [](InferContext& context) { InferSystem(context, /*broadcasts=*/false); },
     .kernel = Solve},
    {.name = "MatrixTriangularSolve",
     .doc = "The x for which matrix x = rhs, reading one triangle of the matrix.",
     .inputs = {{"matrix", kFloats, kMatrices}, {"rhs", kFloats, kMatrices}},
     .attrs = {&kLower, &kAdjoint},
     .traits = kWidens,
     .infer = [](InferContext& context) { InferSystem(context, /*broadcasts=*/true); },
     .kernel = SolveTriangular},
    {.name = "MatrixInverse",
     .doc = "The inverse of a matrix. Fails on a singular one.",
     .inputs = {{"input", kFloats, kMatrices}},
     .attrs = {&kAdjoint},
     .traits = kWidens,
     .infer = InferSquare,
     .kernel = Invert},
    {.name = "MatrixDeterminant",
     .doc = "The determinant of a matrix.",
     .inputs = {{"input", kFloats, kMatrices}},
     .traits = kWidens,
     .infer = InferDeterminant,
     .kernel = Determinant},
    {.name = "LogMatrixDeterminant",
     .doc = "The sign of a matrix's determinant, and the logarithm of its size.",
     .inputs = {{"input", kFloats, kMatrices}},
     .outputs = {"sign", "log_abs_determinant"},
     .traits = kWidens,
     .infer = InferLogDeterminant,
     .kernel = LogDeterminant},
    {.name = "Lu",
     .doc = "l and u in one matrix, with l u = input[p] and ones on the diagonal of l.",
     .inputs = {{"input", kFloats, kMatrices}},
     .outputs = {"lu", "p"},
     .attrs = {&kOutputIdxType},
     .traits = kWidens,
     .infer = InferLu,
     .kernel = Lu},
    {.name = "Cholesky",
     .doc = "The lower triangular l with l l' = input; NaN unless that is positive definite.",
     .inputs = {{"input", kFloats, kMatrices}},
     .traits = kWidens,
     .infer = InferSquare,
     .kernel = Cholesky},
    {.name = "Qr",
     .doc = "An orthonormal q and an upper triangular r with q r = input.",
     .inputs = {{"input", kFloats, kMatrices}},
     .outputs = {"q", "r"},
     .attrs = {&kFullMatrices},
     .traits = kWidens,
     .infer = InferQr,
     .kernel = Qr},
    {.name = "Svd",
     .doc = "The singular values, descending, and vectors with u diag(s) v' = input.",
     .inputs = {{"input", kFloats, kMatrices}},
     .outputs = {"s", "u", "v"},
     .attrs = {&kComputeUv, &kFullMatrices},
     .traits = kWidens,
     .infer = InferSvd,
     .kernel = Svd},
    {.name = "SelfAdjointEigV2",
     .doc = "The eigenvalues, ascending, and eigenvectors of a symmetric matrix's lower triangle.",
     .inputs = {{"input", kFloats, kMatrices}},
     .outputs = {"e", "v"},
     .attrs = {&kComputeV},
     .traits = kWidens,
     .infer = InferEigen,
     .kernel = SymmetricEigen},
};

}  // namespace
}  // namespace graphd::runtime
