#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// Transforms each [length, 2] matrix of real and imaginary parts, computing in double. The inverse
// divides by the length. For dense tensors of float or double that are not empty.
void Fourier(const Tensor& input, bool inverse, Tensor& output, const Workspace& workspace);

}  // namespace graphd::kernels
