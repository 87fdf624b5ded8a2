// Linear systems, determinants, and the Cholesky factor.

#include "runtime/kernels/linalg/linalg.h"
#include "runtime/kernels/linalg/matrices.h"
#include "runtime/kernels/linalg/triangular.h"
// The hooks come first.
#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <limits>

namespace graphd::kernels {
namespace {

using Eigen::Index;
using Eigen::Ref;

// Eigen's Cholesky takes blocks up to this size.
constexpr Index kBlock = 32;

// Eigen's matrices are column-major, so that one which holds a transpose is row-major.
Matrix<double> RowsOfTranspose(Ref<MatrixXd> transpose) {
  return {transpose.data(), transpose.outerStride()};
}

Matrix<const double> ElementsOf(const Ref<const MatrixXd>& matrix) {
  return {matrix.data(), 1, matrix.outerStride()};
}

void RequireInvertible(const MatrixXd& factors) {
  Require((factors.diagonal().array().abs() > 0).all(), kBadValue, "the matrix is not invertible");
}

// Takes and gives the transpose of x.
MatrixXd SolveByLu(MatrixXd matrix, MatrixXd x, const Workspace& workspace) {
  const Eigen::PartialPivLU<Ref<MatrixXd>> lu(matrix);
  RequireInvertible(matrix);
  x = x * lu.permutationP().transpose();
  for (const Triangle triangle : {Triangle::kLower, Triangle::kUpper}) {
    SolveInPlace({ElementsOf(matrix), matrix.rows(), triangle, triangle == Triangle::kLower},
                 RowsOfTranspose(x), x.rows(), workspace);
  }
  return x;
}

// Leaves the factor in the lower triangle. Returns whether the matrix was positive definite.
bool FactorInPlace(MatrixXd& matrix, const Workspace& workspace) {
  for (Index done = 0; done < matrix.rows(); done += kBlock) {
    const Index left = matrix.rows() - done;
    const Index width = std::min(kBlock, left);
    Ref<MatrixXd> panel = matrix.block(done, done, left, width);
    panel.noalias() -=
        matrix.block(done, 0, left, done) * matrix.block(done, 0, width, done).transpose();
    Ref<MatrixXd> corner = panel.topRows(width);
    const Eigen::LLT<Ref<MatrixXd>> factor(corner);
    if (factor.info() != Eigen::Success) return false;
    SolveInPlace({ElementsOf(corner), width, Triangle::kLower},
                 RowsOfTranspose(panel.bottomRows(left - width)), left - width, workspace);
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
    item.WriteTransposed(SolveByLu(item.Read(matrix), item.ReadTransposed(rhs), workspace),
                         solution);
  });
}

void Invert(const Tensor& matrix, Tensor& inverse, const Workspace& workspace) {
  const int64_t size = RowsOf(matrix);
  ForEachItem(inverse.shape(), CostOfSolving(inverse), workspace, [&](const BatchItem& item) {
    item.WriteTransposed(SolveByLu(item.Read(matrix), NewIdentity(size, size), workspace), inverse);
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
  ForEachItem(solution.shape(), CostOfSolving(solution), workspace, [&](const BatchItem& item) {
    const MatrixXd transpose = item.ReadTransposed(matrix);
    MatrixXd x = item.ReadTransposed(rhs);
    SolveInPlace({ElementsOf(transpose).Transposed(), transpose.rows(), triangle},
                 RowsOfTranspose(x), x.rows(), workspace);
    item.WriteTransposed(x, solution);
  });
}

void Cholesky(const Tensor& matrix, Tensor& factor, const Workspace& workspace) {
  const int64_t size = RowsOf(matrix);
  const ItemCost cost{0.2 * size * size * size, size * size};
  ForEachItem(factor.shape(), cost, workspace, [&](const BatchItem& item) {
    MatrixXd lower = item.Read(matrix);
    if (!FactorInPlace(lower, workspace)) lower.fill(std::numeric_limits<double>::quiet_NaN());
    lower.triangularView<Eigen::StrictlyUpper>().setZero();
    item.Write(lower, factor);
  });
}

}  // namespace graphd::kernels
