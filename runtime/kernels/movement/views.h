#pragma once

#include <optional>

#include "runtime/core/tensor.h"

// Other ways to see a tensor's elements, none of which copies or checks its arguments.
namespace graphd::kernels {

// Positions [begin, begin + size) of one axis.
Tensor Narrowed(const Tensor& tensor, int axis, int64_t begin, int64_t size);

// One position of an axis, without that axis.
Tensor Selected(const Tensor& tensor, int axis, int64_t position);

// With one axis backwards.
Tensor Reversed(const Tensor& tensor, int axis);

// Repeated along new leading axes, and along those of size 1.
Tensor BroadcastView(const Tensor& tensor, const Shape& shape);

// The same elements in row-major order, if strides can express that.
std::optional<Tensor> ReshapedView(const Tensor& tensor, const Shape& shape);

}  // namespace graphd::kernels
