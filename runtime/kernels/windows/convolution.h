#pragma once

#include <limits>

#include "runtime/core/tensor.h"
#include "runtime/kernels/windows/finish.h"
#include "runtime/kernels/windows/window.h"
#include "runtime/kernels/workspace.h"

// For float and double. Images are dense and shaped [batch, positions..., channels], and the output
// is not empty. A filter may have any strides; a constant one is packed once.
namespace graphd::kernels {

// What follows a convolution, at no pass of its own. See Finish.
struct ConvolutionSteps {
  const Tensor* scale = nullptr;  // By channel; null together with `shift`.
  const Tensor* shift = nullptr;
  const Tensor* residual = nullptr;  // Like the output.
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  Activation activation = {};
};

// The filter is [output channels, input channels / groups, taps...]. The input may have any
// strides.
void Convolve(const Tensor& input, const Tensor& filter, const Window& window,
              const ConvolutionSteps& steps, Tensor& output, const Workspace& workspace);

// Whether Convolve with this filter reads each element of a residual before it writes that of the
// output, so that the two may be one.
bool MayOverwriteResidual(const Tensor& filter);

// The last two of the steps by themselves, in place, for a dense tensor of any shape.
void ClampAndActivate(const ConvolutionSteps& steps, Tensor& values, const Workspace& workspace);

// The adjoint of Convolve with the same filter and window, which therefore slides over `output`.
void ConvolveTransposed(const Tensor& input, const Tensor& filter, const Window& window,
                        Tensor& output, const Workspace& workspace);

}  // namespace graphd::kernels
