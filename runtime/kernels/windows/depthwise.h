#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/products/gemm.h"
#include "runtime/kernels/windows/finish.h"
#include "runtime/kernels/windows/window.h"

namespace graphd::kernels {

// From here on, the filters of one channel fill vectors of their own.
inline constexpr int64_t kFewestDirectFilters = 8;

// A convolution in which each channel has one filter to itself, for float and double. The images
// are dense, and the filter is taps x channels.
template <class T>
void ConvolveDepthwise(const T* input, const T* filter, const Window& window, int64_t images,
                       const Finish<T>& finish, Matrix<T> output, const Workspace& workspace);

// A dense image with each channel `count` times in a row, which makes that of a convolution with so
// many filters for each channel.
Tensor WithChannelsRepeated(const Tensor& image, int64_t count, const Workspace& workspace);

}  // namespace graphd::kernels
