#pragma once

#include "runtime/kernels/products/packed_weights.h"
#include "runtime/kernels/windows/finish.h"
#include "runtime/kernels/windows/window.h"

// Winograd's F(4x4, 3x3) and F(2x2, 5x5): a tile of outputs takes 36 products for each pair of
// channels instead of 144 or 100. They round a few times more coarsely than the plain sum. The
// filter is as ConvolveDirectly takes it, and of one group.
namespace graphd::kernels {

// Whether the method applies and pays.
bool SuitsWinograd(const PackedMatrices<float>& filter, const Window& window, int64_t images);

// An infinity or a NaN spoils every tile that reads it. Returns false if one has.
[[nodiscard]] bool ConvolveByWinograd(const float* input, const PackedMatrices<float>& filter,
                                      const Window& window, int64_t images,
                                      const Finish<float>& finish, Matrix<float> output,
                                      const Workspace& workspace);

}  // namespace graphd::kernels
