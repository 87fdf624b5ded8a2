#include "runtime/kernels/products/matrix_batch.h"

namespace graphd::kernels {

MatrixBatch::MatrixBatch(const Tensor& tensor, const Shape& result)
    : tensor_(tensor), result_(result), strides_(result.rank() - 2, 0) {
  const Dims strides = tensor.strides();
  const int rows = tensor.rank() - 2;
  for (int axis = 0; axis < rows; ++axis) {
    if (tensor.dim(axis) != 1) strides_[axis + result.rank() - tensor.rank()] = strides[axis];
  }
  // The stride of an axis of length 1 is arbitrary, and 1 is the one that the loops like.
  row_stride_ = tensor.dim(rows) == 1 ? 1 : strides[rows];
  column_stride_ = tensor.dim(rows + 1) == 1 ? 1 : strides[rows + 1];
}

int64_t MatrixBatch::Offset(int64_t index) const {
  int64_t offset = 0;
  for (int axis = result_.rank() - 3; index > 0; index /= result_[axis--]) {
    if (index < result_[axis]) return offset + index * strides_[axis];
    offset += index % result_[axis] * strides_[axis];
  }
  return offset;
}

}  // namespace graphd::kernels
