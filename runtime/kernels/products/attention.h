#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// Of float or double, with any strides. Leading axes broadcast, and so do the mask and the scores.
struct AttentionInputs {
  const Tensor& queries;  // [..., rows, depth]
  const Tensor& keys;     // [..., depth, positions]
  const Tensor& values;   // [..., positions, columns]
  const Tensor* mask;     // May be null.
  double scale;
  bool zeroes_nan;  // In the softmax's result.
};

// softmax(scale queries keys + mask) values, of the given shape, which is not empty. The scores
// exist only a few rows at a time, in the cache.
Tensor Attention(const AttentionInputs& inputs, const Shape& shape, const Workspace& workspace);

}  // namespace graphd::kernels
