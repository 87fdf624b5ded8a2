#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/linalg/eigen_hooks.h"

// Carries the matrices of a batch between tensors and Eigen.
namespace graphd::kernels {

using Eigen::MatrixXd;

inline int64_t RowsOf(const Tensor& tensor) { return tensor.dim(tensor.rank() - 2); }
inline int64_t ColumnsOf(const Tensor& tensor) { return tensor.dim(tensor.rank() - 1); }

// Touching fresh memory takes long, so this lets cancellation in.
MatrixXd NewIdentity(int64_t rows, int64_t columns);

// One position in the leading axes of a shape.
class BatchItem {
 public:
  BatchItem(const Shape& shape, int64_t index) : shape_(shape), index_(index) {}

  // The input's leading axes are broadcast.
  MatrixXd Read(const Tensor& input) const;
  // An output whose items are vectors takes a single column.
  void Write(const Eigen::Ref<const MatrixXd>& matrix, Tensor& output) const;
  // Quicker, since a transpose in Eigen lies as a dense tensor does.
  MatrixXd ReadTransposed(const Tensor& input) const;
  void WriteTransposed(const MatrixXd& transpose, Tensor& output) const;

 private:
  const Shape& shape_;
  const int64_t index_;
};

// Estimates for one item.
struct ItemCost {
  double multiply_adds;
  int64_t scratch_elements;  // A bound of all the doubles that are allocated at one time.
};

// Visits each position in all but the last two axes of `shape`, within an EigenScope.
void ForEachItem(const Shape& shape, ItemCost cost, const Workspace& workspace,
                 absl::FunctionRef<void(const BatchItem&)> visit);

}  // namespace graphd::kernels
