// Linear systems, determinants, and the Cholesky factor.

#include "runtime/kernels/linalg/linalg.h"
#include "runtime/kernels/linalg/matrices.h"
// The hooks come first.
#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <limits>

namespace graphd::kernels {
namespace {

using Eigen::Index;
using Eigen::Ref;

// Eigen's triangular loops take blocks up to this size; the rest of the work is products.
constexpr Index kBlock = 32;

template <Eigen::UpLoType kMode>
void SolveInPlace(const Ref<const MatrixXd>& matrix, Ref<MatrixXd> x) {
  const Index size = matrix.rows();
  if (size <= kBlock / 2) return matrix.triangularView<kMode>().solveInPlace(x);
  // The half that stands alone is solved first, and then taken out of the other.
  const Index half = size / 2;
  const Index rest = size - half;
  const Index first = (kMode & Eigen::Lower) != 0 ? 0 : rest;
  const Index second = (kMode & Eigen::Lower) != 0 ? half : 0;
  SolveInPlace<kMode>(matrix.block(first, first, half, half), x.middleRows(first, half));
  x.middleRows(second, rest).noalias() -=
      matrix.block(second, first, rest, half) * x.middleRows(first, half);
  SolveInPlace<kMode>(matrix.block(second, second, rest, rest), x.middleRows(second, rest));
}

void RequireInvertible(const MatrixXd& factors) {
  Require((factors.diagonal().array().abs() > 0).all(), kBadValue, "the matrix is not invertible");
}

MatrixXd SolveByLu(MatrixXd matrix, MatrixXd x) {
  const Eigen::PartialPivLU<Ref<MatrixXd>> lu(matrix);
  RequireInvertible(matrix);
  x = lu.permutationP() * x;
  SolveInPlace<Eigen::UnitLower>(matrix, x);
  SolveInPlace<Eigen::Upper>(matrix, x);
  return x;
}

// Leaves the factor in the lower triangle. Returns whether the matrix was positive definite.
bool FactorInPlace(MatrixXd& matrix) {
  for (Index done = 0; done < matrix.rows(); done += kBlock) {
    const Index left = matrix.rows() - done;
    const Index width = std::min(kBlock, left);
    Ref<MatrixXd> panel = matrix.block(done, done, left, width);
    panel.noalias() -=
        matrix.block(done, 0, left, done) * matrix.block(done, 0, width, done).transpose();
    Ref<MatrixXd> corner = panel.topRows(width);
    const Eigen::LLT<Ref<MatrixXd>> factor(corner);
    if (factor.info() != Eigen::Success) return false;
    factor.matrixU().solveInPlace<Eigen::OnTheRight>(panel.bottomRows(left - width));
  }
  return true;
}

ItemCost CostOfSolving(const Tensor& solution) {
  const int64_t size = RowsOf(solution);
  const int64_t columns = size + ColumnsOf(solution);
  return {0.5 * size * size * columns, size * (columns + 2)};
}

}  // namespace

void Solve(const Tensor& matrix, const Tensor& rhs, Tensor& solution, const Workspace& workspace) {
  ForEachItem(solution.shape(), CostOfSolving(solution), workspace, [&](const BatchItem& item) {
    item.Write(SolveByLu(item.Read(matrix), item.Read(rhs)), solution);
  });
}

void Invert(const Tensor& matrix, Tensor& inverse, const Workspace& workspace) {
  const int64_t size = RowsOf(matrix);
  ForEachItem(inverse.shape(), CostOfSolving(inverse), workspace, [&](const BatchItem& item) {
    item.Write(SolveByLu(item.Read(matrix), MatrixXd::Identity(size, size)), inverse);
  });
}

void Determinant(const Tensor& matrix, Tensor& determinant, const Workspace& workspace) {
  ForEachItem(matrix.shape(), CostOfSolving(matrix), workspace, [&](const BatchItem& item) {
    MatrixXd factors = item.Read(matrix);
    const double value =
        factors.size() == 0 ? 1 : Eigen::PartialPivLU<Ref<MatrixXd>>(factors).determinant();
    item.Write(MatrixXd::Constant(1, 1, value), determinant);
  });
}

void LogDeterminant(const Tensor& matrix, Tensor& sign, Tensor& logarithm,
                    const Workspace& workspace) {
  ForEachItem(matrix.shape(), CostOfSolving(matrix), workspace, [&](const BatchItem& item) {
    MatrixXd factors = item.Read(matrix);
    const Index parity =
        factors.size() == 0
            ? 1
            : Eigen::PartialPivLU<Ref<MatrixXd>>(factors).permutationP().determinant();
    const auto pivots = factors.diagonal().array();
    item.Write(MatrixXd::Constant(1, 1, static_cast<double>(parity) * pivots.sign().prod()), sign);
    item.Write(MatrixXd::Constant(1, 1, pivots.abs().log().sum()), logarithm);
  });
}

void Lu(const Tensor& matrix, Tensor& factors, Tensor& rows, const Workspace& workspace) {
  ForEachItem(matrix.shape(), CostOfSolving(matrix), workspace, [&](const BatchItem& item) {
    MatrixXd both = item.Read(matrix);
    const Eigen::PartialPivLU<Ref<MatrixXd>> lu(both);
    RequireInvertible(both);
    item.Write(both, factors);
    item.Write(lu.permutationP().inverse().eval().indices().cast<double>(), rows);
  });
}

void SolveTriangular(const Tensor& matrix, Triangle triangle, const Tensor& rhs, Tensor& solution,
                     const Workspace& workspace) {
  const auto solve =
      triangle == Triangle::kLower ? SolveInPlace<Eigen::Lower> : SolveInPlace<Eigen::Upper>;
  ForEachItem(solution.shape(), CostOfSolving(solution), workspace, [&](const BatchItem& item) {
    MatrixXd x = item.Read(rhs);
    solve(item.Read(matrix), x);
    item.Write(x, solution);
  });
}

void Cholesky(const Tensor& matrix, Tensor& factor, const Workspace& workspace) {
  const int64_t size = RowsOf(matrix);
  const ItemCost cost{0.2 * size * size * size, size * size};
  ForEachItem(factor.shape(), cost, workspace, [&](const BatchItem& item) {
    MatrixXd lower = item.Read(matrix);
    if (!FactorInPlace(lower)) lower.fill(std::numeric_limits<double>::quiet_NaN());
    lower.triangularView<Eigen::StrictlyUpper>().setZero();
    item.Write(lower, factor);
  });
}

}  // namespace graphd::kernels
