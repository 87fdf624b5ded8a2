#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

namespace graphd::runtime {

// The sum of two tensors, lists or optionals, as gradients need it. One that is missing is zero.
Tensor AddVariants(const Tensor& a, const Tensor& b, const kernels::Workspace& workspace);

}  // namespace graphd::runtime
