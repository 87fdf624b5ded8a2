#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

// As Tensor's own factories, for tensors so large that making them must be cancellable.
namespace graphd::kernels {

Tensor Zeros(DType dtype, Shape shape, const Workspace& workspace);
void SetToZero(Tensor& dense, const Workspace& workspace);

// A copy of a dense string tensor that holds the characters too.
Tensor OwningStrings(const Tensor& views, const Workspace& workspace);

}  // namespace graphd::kernels
