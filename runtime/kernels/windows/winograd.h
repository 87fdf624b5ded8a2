#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/windows/window_loops.h"

// Winograd's F(4x4, 3x3): a tile of 4x4 outputs takes 36 products for each pair of channels instead
// of 144. It rounds a few times more coarsely than the plain sum, and an infinity or a NaN in the
// input spoils every tile that reads it.
namespace graphd::kernels {

// Whether the method applies and pays. The filter is [1, 3, 3, input channels, output channels].
bool SuitsWinograd(const Tensor& filter, const Window& window, int64_t images);

void ConvolveByWinograd(Matrix<const float> input, const Tensor& filter, const Window& window,
                        int64_t images, const Finish<float>& finish, Matrix<float> output,
                        const Workspace& workspace);

}  // namespace graphd::kernels
