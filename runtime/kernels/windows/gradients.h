#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/windows/depthwise.h"
#include "runtime/kernels/workspace.h"

// For dense tensors of float and double. Images are shaped [batch, positions..., channels], and
// filters [taps..., input channels / groups, output channels]. `gradient` is that of the window's
// output, and the result is not empty.
namespace graphd::kernels {

void MaxPoolGradient(const Tensor& input, const Tensor& gradient, const Window& window,
                     Tensor& result, const Workspace& workspace);
void MeanPoolGradient(const Tensor& gradient, const Window& window, Tensor& result,
                      const Workspace& workspace);

void ConvolutionInputGradient(const Tensor& filter, const Tensor& gradient, const Window& window,
                              Tensor& result, const Workspace& workspace);
Tensor ConvolutionFilterGradient(const Tensor& input, const Tensor& gradient, const Window& window,
                                 const Shape& filter, const Workspace& workspace);

// Whether each channel has a few filters to itself.
inline bool IsDepthwise(const Shape& image, const Shape& filter) {
  return filter[filter.rank() - 2] == 1 &&
         filter.dims().back() < kFewestDirectFilters * image.dims().back();
}

}  // namespace graphd::kernels
