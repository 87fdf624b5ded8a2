#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/products/gemm.h"

namespace graphd::kernels {

// A tensor of rank 2 or more, seen as matrices that are broadcast over a result's leading axes.
class MatrixBatch {
 public:
  // The batch is all but the last two axes of `result`, which must outlive this.
  MatrixBatch(const Tensor& tensor, const Shape& result);

  // Counts in row-major order of the batch.
  template <class T>
  Matrix<const T> At(int64_t index) const {
    return {tensor_.data<T>() + Offset(index), row_stride_, column_stride_};
  }
  // In elements; zero where the axis is broadcast.
  int64_t stride(int axis) const { return strides_[axis]; }
  // Of a matrix from the first, in elements.
  int64_t Offset(int64_t index) const;

 private:
  const Tensor& tensor_;
  const Shape& result_;
  Dims strides_;
  int64_t row_stride_;
  int64_t column_stride_;
};

}  // namespace graphd::kernels
