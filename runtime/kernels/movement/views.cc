#include "runtime/kernels/movement/views.h"

namespace graphd::kernels {

Tensor Narrowed(const Tensor& tensor, int axis, int64_t begin, int64_t size) {
  Shape shape = tensor.shape();
  shape[axis] = size;
  Dims strides = tensor.strides();
  const int64_t offset = begin * strides[axis];
  return tensor.View(std::move(shape), std::move(strides), offset);
}

Tensor Selected(const Tensor& tensor, int axis, int64_t position) {
  Dims dims = tensor.shape().dims();
  Dims strides = tensor.strides();
  const int64_t offset = position * strides[axis];
  dims.erase(dims.begin() + axis);
  strides.erase(strides.begin() + axis);
  return tensor.View(Shape(std::move(dims)), std::move(strides), offset);
}

Tensor Reversed(const Tensor& tensor, int axis) {
  Dims strides = tensor.strides();
  const int64_t offset = (tensor.dim(axis) - 1) * strides[axis];
  strides[axis] = -strides[axis];
  return tensor.View(tensor.shape(), std::move(strides), offset);
}

Tensor BroadcastView(const Tensor& tensor, const Shape& shape) {
  const Dims own_strides = tensor.strides();
  const int added = shape.rank() - tensor.rank();
  Dims strides(shape.rank(), 0);
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.dim(axis) != 1) strides[added + axis] = own_strides[axis];
  }
  return tensor.View(shape, std::move(strides));
}

std::optional<Tensor> ReshapedView(const Tensor& tensor, const Shape& shape) {
  if (tensor.dense()) return tensor.Reshaped(shape);
  const Dims old_strides = tensor.strides();
  Dims strides(shape.rank());
  // From the back, each new axis is cut from a stretch of evenly spaced elements, which grows by
  // whole old axes for as long as they continue it.
  int old_axis = tensor.rank();
  int64_t length = 1;
  int64_t stride = 0;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    while (length % shape[axis] != 0) {
      if (tensor.dim(--old_axis) == 1) continue;
      if (length == 1) stride = old_strides[old_axis];
      if (old_strides[old_axis] != stride * length) return std::nullopt;
      length *= tensor.dim(old_axis);
    }
    strides[axis] = stride;
    stride *= shape[axis];
    length /= shape[axis];
  }
  return tensor.View(shape, std::move(strides));
}

}  // namespace graphd::kernels
