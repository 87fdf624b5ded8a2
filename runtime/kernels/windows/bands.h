#pragma once

#include <span>

#include "runtime/kernels/windows/convolution.h"

namespace graphd::kernels {

struct ConvolutionLayer {
  const Tensor* filter;  // Null for a last layer that takes the maximum of each window.
  int64_t channels;      // Of the result.
  Window window;
  ConvolutionSteps steps;
};

// Several convolutions in turn, as Convolve does each, over images of two axes. Only the last may
// have a residual. Where the images are large, each thread takes a few lines at a time through all
// layers, so that those between them never leave its cache.
void ConvolveInTurn(const Tensor& input, std::span<const ConvolutionLayer> layers, Tensor& output,
                    const Workspace& workspace);

}  // namespace graphd::kernels
