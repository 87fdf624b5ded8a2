#pragma once

#include "runtime/kernels/products/packed_weights.h"
#include "runtime/kernels/windows/finish.h"
#include "runtime/kernels/windows/window.h"

namespace graphd::kernels {

// A longer sum rests in the output between its blocks.
inline constexpr int64_t kBlockDepthBytes = 4096;

// The plain sum, for any window. The input is as PaddedImage takes it, and the filter has a matrix
// of (taps x input channels) x output channels for each group.
template <class T>
void ConvolveDirectly(const Tensor& input, const PackedMatrices<T>& filter, const Window& window,
                      const Finish<T>& finish, Matrix<T> output, const Workspace& workspace);

}  // namespace graphd::kernels
