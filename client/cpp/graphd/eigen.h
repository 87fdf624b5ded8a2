#pragma once

#include <Eigen/Core>

#include "runtime/core/tensor.h"

namespace graphd {

template <class T>
using RowMajorMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Copies a matrix, array or expression in any storage order. One that is a vector at compile time
// gives rank 1, and any other rank 2.
template <class Derived>
Tensor FromEigen(const Eigen::DenseBase<Derived>& values) {
  using T = typename Derived::Scalar;
  Tensor tensor = Tensor::Allocate(DTypeOf<T>(), Derived::IsVectorAtCompileTime
                                                     ? Shape{values.size()}
                                                     : Shape{values.rows(), values.cols()});
  Eigen::Map<RowMajorMatrix<T>>(tensor.mutable_data<T>(), values.rows(), values.cols()) =
      values.derived().matrix();
  return tensor;
}

// Copies a tensor of rank 2 or less. One of rank 1 gives a column.
template <class T>
Eigen::MatrixX<T> ToEigen(const Tensor& tensor) {
  Require(tensor.rank() <= 2, kShapeMismatch, "a matrix has rank 2 or less, got shape {}",
          tensor.shape());
  return Eigen::Map<const RowMajorMatrix<T>>(tensor.values<T>().data(),
                                             tensor.rank() > 0 ? tensor.dim(0) : 1,
                                             tensor.rank() > 1 ? tensor.dim(1) : 1);
}

}  // namespace graphd
