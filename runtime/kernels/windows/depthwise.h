#pragma once

#include "runtime/kernels/products/gemm.h"
#include "runtime/kernels/windows/finish.h"
#include "runtime/kernels/windows/window.h"

namespace graphd::kernels {

// A convolution in which each channel has one filter to itself, for float and double. The images
// are dense, and the filter is taps x channels.
template <class T>
void ConvolveDepthwise(const T* input, const T* filter, const Window& window, int64_t images,
                       const Finish<T>& finish, Matrix<T> output, const Workspace& workspace);

}  // namespace graphd::kernels
