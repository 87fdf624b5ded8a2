#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// Each element of `to` is the one of `from` at the same position, but with its coordinate on `axis`
// taken from `indices`; a negative one counts from the end. `to` is dense, not empty and shaped
// like `indices`, and on no other axis larger than `from`. Fails with kIndexOutOfRange.
void TakeAlongAxis(const Tensor& from, const Tensor& indices, int axis, Tensor& to,
                   const Workspace& workspace);

}  // namespace graphd::kernels
