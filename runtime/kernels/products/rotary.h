#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// output = x * cosine + concat(-second half of x, first half of x) * sine, along the last axis,
// whose length is even. The inputs are of float or double, and broadcast to the dense output.
void Rotary(const Tensor& x, const Tensor& cosine, const Tensor& sine, Tensor& output,
            const Workspace& workspace);

}  // namespace graphd::kernels
