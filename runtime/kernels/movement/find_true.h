#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// The coordinates of the true elements of a dense bool tensor, in order: int64 [count, rank].
Tensor FindTrue(const Tensor& mask, const Workspace& workspace);

}  // namespace graphd::kernels
