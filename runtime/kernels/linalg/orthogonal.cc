// The decompositions that are built on Householder reflections. They share a file because they
// share most of what Eigen instantiates, which is slow to compile.

#include "runtime/core/error.h"

namespace graphd::kernels {
struct BrokenInvariant {};
}  // namespace graphd::kernels

// Eigen 3.4.0's divide-and-conquer SVD can index out of bounds once a value turns denormal, so its
// checks stay on.
#define eigen_assert(condition) ((condition) ? void() : throw ::graphd::kernels::BrokenInvariant())

#include "runtime/kernels/linalg/linalg.h"
#include "runtime/kernels/linalg/matrices.h"
// The hooks come first.
#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <Eigen/SVD>
#include <limits>

namespace graphd::kernels {
namespace {

// Eigen applies this many reflections at once, through scratch as long as the longer side.
constexpr int64_t kReflectionBlock = 64;

ItemCost CostOfDecomposing(const Tensor& matrix, int copies, int squares, int64_t output_elements) {
  const int64_t longer = std::max(RowsOf(matrix), ColumnsOf(matrix));
  const int64_t shorter = std::min(RowsOf(matrix), ColumnsOf(matrix));
  const int64_t blocks = 3 * longer * std::min(shorter + 1, kReflectionBlock);
  return {4.0 * shorter * (longer * shorter + output_elements),
          (copies * longer + squares * shorter) * shorter + output_elements + blocks};
}

int64_t ElementsOfOne(const Tensor* matrices) {
  return matrices == nullptr ? 0 : RowsOf(*matrices) * ColumnsOf(*matrices);
}

struct SvdOutputs {
  Tensor& values;
  Tensor* u;
  Tensor* v;

  unsigned EigenOptions() const {
    if (u == nullptr) return 0;
    const bool full = RowsOf(*u) == ColumnsOf(*u) && RowsOf(*v) == ColumnsOf(*v);
    return full ? Eigen::ComputeFullU | Eigen::ComputeFullV
                : Eigen::ComputeThinU | Eigen::ComputeThinV;
  }

  template <class Solver>
  void Write(const BatchItem& item, const Solver& svd) const {
    item.Write(svd.singularValues(), values);
    if (u == nullptr) return;
    item.Write(svd.matrixU(), *u);
    item.Write(svd.matrixV(), *v);
  }

  // For a matrix that Eigen does not take: the identity if it is empty, and otherwise NaN.
  void WriteDegenerate(const BatchItem& item, bool empty) const {
    const double scale = empty ? 1 : std::numeric_limits<double>::quiet_NaN();
    item.Write(MatrixXd::Constant(ColumnsOf(values), 1, scale), values);
    for (Tensor* vectors : {u, v}) {
      if (vectors == nullptr) continue;
      item.Write(scale * MatrixXd::Identity(RowsOf(*vectors), ColumnsOf(*vectors)), *vectors);
    }
  }
};

bool TryDivideAndConquer(const MatrixXd& matrix, const BatchItem& item, const SvdOutputs& outputs) {
  try {
    const Eigen::BDCSVD<MatrixXd> svd(matrix, outputs.EigenOptions());
    if (svd.info() != Eigen::Success || !svd.singularValues().allFinite()) return false;
    if (svd.computeU() && !(svd.matrixU().allFinite() && svd.matrixV().allFinite())) return false;
    outputs.Write(item, svd);
    return true;
  } catch (const BrokenInvariant&) {
    return false;
  }
}

}  // namespace

void Qr(const Tensor& matrix, Tensor& q, Tensor& r, const Workspace& workspace) {
  const ItemCost cost = CostOfDecomposing(matrix, 1, 0, ElementsOfOne(&q));
  ForEachItem(matrix.shape(), cost, workspace, [&](const BatchItem& item) {
    MatrixXd factors = item.Read(matrix);
    MatrixXd orthogonal = MatrixXd::Identity(RowsOf(q), ColumnsOf(q));
    if (factors.size() > 0) {
      const Eigen::HouseholderQR<Eigen::Ref<MatrixXd>> qr(factors);
      qr.householderQ().applyThisOnTheLeft(orthogonal);
      factors.triangularView<Eigen::StrictlyLower>().setZero();
    }
    item.Write(orthogonal, q);
    item.Write(factors.topRows(RowsOf(r)), r);
  });
}

void Svd(const Tensor& matrix, Tensor& values, Tensor* u, Tensor* v, const Workspace& workspace) {
  const SvdOutputs outputs{values, u, v};
  const ItemCost cost = CostOfDecomposing(matrix, 3, 10, 2 * (ElementsOfOne(u) + ElementsOfOne(v)));
  ForEachItem(matrix.shape(), cost, workspace, [&](const BatchItem& item) {
    const MatrixXd input = item.Read(matrix);
    if (input.size() == 0 || !input.allFinite()) {
      outputs.WriteDegenerate(item, input.size() == 0);
    } else if (!TryDivideAndConquer(input, item, outputs)) {
      outputs.Write(item, Eigen::JacobiSVD<MatrixXd>(input, outputs.EigenOptions()));
    }
  });
}

void SymmetricEigen(const Tensor& matrix, Tensor& values, Tensor* vectors,
                    const Workspace& workspace) {
  const ItemCost cost = CostOfDecomposing(matrix, 2, 0, ElementsOfOne(vectors));
  ForEachItem(matrix.shape(), cost, workspace, [&](const BatchItem& item) {
    MatrixXd input = item.Read(matrix);
    input.triangularView<Eigen::StrictlyUpper>().setZero();
    Require(input.allFinite(), kBadValue, "a matrix with a NaN or an infinity has no eigenvalues");
    const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(
        input, vectors != nullptr ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
    Require(solver.info() == Eigen::Success, kBadValue, "the eigenvalues did not converge");
    item.Write(solver.eigenvalues(), values);
    if (vectors != nullptr) item.Write(solver.eigenvectors(), *vectors);
  });
}

}  // namespace graphd::kernels
