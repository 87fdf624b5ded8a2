// The decompositions that start with Householder reflections. They share a file because they share
// most of what Eigen instantiates, which is slow to compile.

#include "runtime/kernels/linalg/diagonalize.h"
#include "runtime/kernels/linalg/linalg.h"
#include "runtime/kernels/linalg/matrices.h"
#include "runtime/kernels/products/matmul.h"
// The hooks come first.
#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <Eigen/SVD>
#include <limits>
#include <numeric>

namespace graphd::kernels {
namespace {

using Eigen::Index;
using Eigen::VectorXd;

int64_t ElementsOfOne(const Tensor* matrices) {
  return matrices == nullptr ? 0 : RowsOf(*matrices) * ColumnsOf(*matrices);
}

// Eigen works on a copy of the matrix, and applies reflections in blocks through a few panels.
ItemCost CostOfDecomposing(const Tensor& matrix, int64_t vector_elements) {
  constexpr int64_t kPanelWidth = 48;
  const int64_t longer = std::max(RowsOf(matrix), ColumnsOf(matrix));
  const int64_t shorter = std::min(RowsOf(matrix), ColumnsOf(matrix));
  const int64_t elements = longer * shorter + vector_elements;
  return {2.0 * shorter * elements, 2 * elements + 3 * longer * std::min(shorter, kPanelWidth)};
}

// Brings the largest element near 1, so that no square overflows, and returns the factor that
// undoes this. That is a power of two, so neither way rounds.
double Normalize(MatrixXd& matrix) {
  const double largest = matrix.cwiseAbs().maxCoeff();
  if (largest == 0) return 1;
  const double factor = std::ldexp(1.0, std::ilogb(largest));
  EigenScope::CheckCancelled();
  matrix /= factor;
  EigenScope::CheckCancelled();
  return factor;
}

// Sorts the values, and returns where each came from.
template <class Compare>
std::vector<Index> Sort(VectorXd& values, Compare compare) {
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](Index i, Index j) {
    return values[i] == values[j] ? i < j : compare(values[i], values[j]);
  });
  std::sort(values.begin(), values.end(), compare);
  return order;
}

// The vectors of the reduced problem, while they are being found. May stand for none.
struct Basis {
  Basis(Index size, bool wanted, const Workspace& workspace)
      : vectors(NewIdentity(wanted ? size : 0, wanted ? size : 0)),
        rotations(vectors.data(), vectors.rows(), workspace) {}

  // Writes the vectors of the whole problem, in `order`; an output with more columns is completed.
  template <class Reflections>
  void Write(const Reflections& reflections, const std::vector<Index>& order, const BatchItem& item,
             Tensor& output) const {
    MatrixXd whole = NewIdentity(RowsOf(output), ColumnsOf(output));
    for (Index j = 0; j < std::min(vectors.cols(), whole.cols()); ++j) {
      EigenScope::CheckCancelled();
      whole.col(j).head(vectors.rows()) = vectors.col(j < std::ssize(order) ? order[j] : j);
    }
    reflections.applyThisOnTheLeft(whole);
    item.Write(whole, output);
  }

  MatrixXd vectors;
  RotationQueue rotations;
};

std::span<double> SpanOf(VectorXd& vector) {
  return {vector.data(), vector.data() + vector.size()};
}

struct NoReflections {
  void applyThisOnTheLeft(const MatrixXd& /*vectors*/) const {}
};

void SvdOfTall(MatrixXd matrix, const BatchItem& item, Tensor& values, Tensor* u, Tensor* v,
               const Workspace& workspace) {
  constexpr Index kMostRowsToRotate = 8;
  const Index size = matrix.cols();
  const bool tiny = matrix.rows() <= kMostRowsToRotate;
  const double factor = Normalize(matrix);
  Basis left(tiny ? matrix.rows() : size, u != nullptr, workspace);
  Basis right(size, v != nullptr, workspace);
  const auto finish = [&](VectorXd diagonal, VectorXd beside, const auto& of_u, const auto& of_v) {
    DiagonalizeBidiagonal(SpanOf(diagonal), SpanOf(beside), left.rotations, right.rotations,
                          workspace);
    for (Index j = 0; j < right.vectors.cols(); ++j) {
      if (diagonal[j] < 0) right.vectors.col(j) *= -1;
    }
    diagonal = factor * diagonal.cwiseAbs();
    const std::vector<Index> order = Sort(diagonal, std::greater());
    item.Write(diagonal, values);
    if (u == nullptr) return;
    left.Write(of_u, order, item, *u);
    right.Write(of_v, order, item, *v);
  };
  if (tiny) {
    BidiagonalizeByRotations({matrix.data(), 1, matrix.rows()}, matrix.rows(), size, left.rotations,
                             right.rotations);
    return finish(matrix.diagonal(), matrix.diagonal(1), NoReflections(), NoReflections());
  }
  // In place, since Eigen's own class starts with a copy that nothing can interrupt.
  using Reduction = Eigen::internal::UpperBidiagonalization<MatrixXd>;
  Reduction::BidiagonalType band(size, size);
  Eigen::internal::upperbidiagonalization_inplace_blocked(matrix, band);
  const MatrixXd& reflections = matrix;
  finish(band.diagonal().transpose(), band.coeffs().row(0).tail(size - 1).transpose(),
         Reduction::HouseholderUSequenceType(reflections, reflections.diagonal()),
         Reduction::HouseholderVSequenceType(reflections, reflections.diagonal<1>())
             .setLength(size - 1)
             .setShift(1));
}

void WriteScaledIdentity(double scale, const BatchItem& item, Tensor* output) {
  if (output == nullptr) return;
  item.Write(scale * NewIdentity(RowsOf(*output), ColumnsOf(*output)), *output);
}

}  // namespace

void Qr(const Tensor& matrix, Tensor& q, Tensor& r, const Workspace& workspace) {
  const ItemCost cost = CostOfDecomposing(matrix, ElementsOfOne(&q));
  ForEachItem(matrix.shape(), cost, workspace, [&](const BatchItem& item) {
    if (matrix.size() == 0) return WriteScaledIdentity(1, item, &q);
    MatrixXd factors = item.Read(matrix);
    const double factor = factors.allFinite() ? Normalize(factors) : 1;
    const Eigen::HouseholderQR<Eigen::Ref<MatrixXd>> qr(factors);
    MatrixXd orthogonal = NewIdentity(RowsOf(q), ColumnsOf(q));
    qr.householderQ().applyThisOnTheLeft(orthogonal);
    item.Write(orthogonal, q);
    factors.triangularView<Eigen::StrictlyLower>().setZero();
    factors *= factor;
    item.Write(factors.topRows(RowsOf(r)), r);
  });
}

void Svd(const Tensor& matrix, Tensor& values, Tensor* u, Tensor* v, const Workspace& workspace) {
  if (RowsOf(matrix) < ColumnsOf(matrix)) {
    return Svd(TransposeMatrices(matrix), values, v, u, workspace);
  }
  const ItemCost cost = CostOfDecomposing(matrix, ElementsOfOne(u) + ElementsOfOne(v));
  ForEachItem(matrix.shape(), cost, workspace, [&](const BatchItem& item) {
    if (matrix.size() == 0) return WriteScaledIdentity(1, item, u);
    MatrixXd input = item.Read(matrix);
    if (input.allFinite()) return SvdOfTall(std::move(input), item, values, u, v, workspace);
    constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
    item.Write(VectorXd::Constant(input.cols(), kNan), values);
    for (Tensor* vectors : {u, v}) WriteScaledIdentity(kNan, item, vectors);
  });
}

void SymmetricEigen(const Tensor& matrix, Tensor& values, Tensor* vectors,
                    const Workspace& workspace) {
  const ItemCost cost = CostOfDecomposing(matrix, ElementsOfOne(vectors));
  ForEachItem(matrix.shape(), cost, workspace, [&](const BatchItem& item) {
    MatrixXd input = item.Read(matrix);
    input.triangularView<Eigen::StrictlyUpper>().setZero();
    Require(input.allFinite(), kBadValue, "a matrix with a NaN or an infinity has no eigenvalues");
    const double factor = Normalize(input);
    const Index size = input.rows();
    VectorXd coefficients(std::max<Index>(size - 1, 1));
    if (size > 1) Eigen::internal::tridiagonalization_inplace(input, coefficients);
    VectorXd diagonal = input.diagonal();
    VectorXd beside = input.diagonal(-1);
    Basis basis(size, vectors != nullptr, workspace);
    DiagonalizeTridiagonal(SpanOf(diagonal), SpanOf(beside), basis.rotations, workspace);

    diagonal *= factor;
    const std::vector<Index> order = Sort(diagonal, std::less());
    item.Write(diagonal, values);
    if (vectors == nullptr) return;
    basis.Write(Eigen::householderSequence(input, coefficients).setLength(size - 1).setShift(1),
                order, item, *vectors);
  });
}

}  // namespace graphd::kernels
