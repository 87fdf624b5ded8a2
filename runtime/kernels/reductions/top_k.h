#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// Writes the largest elements along the last axis, from the largest down, with their int32
// positions. The outputs' last dimension says how many, and is not 0. Of equal elements the earlier
// comes first, and NaN is larger than any number. For dense tensors of the wide types.
void TopK(const Tensor& input, Tensor& values, Tensor& positions, const Workspace& workspace);

}  // namespace graphd::kernels
