#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/windows/window.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// Exact int32 sums of uint8 times int8. With a window of one tap this is a matrix product.
//
// The input and the output are dense, and shaped [batch, positions..., channels]; the output is not
// empty. The filter is [taps..., input channels, output channels] with any strides, and a constant
// one is packed once. Positions outside the input hold `padding`.
void ConvolveBytes(const Tensor& input, const Tensor& filter, const Window& window, uint8_t padding,
                   Tensor& output, const Workspace& workspace);

}  // namespace graphd::kernels
