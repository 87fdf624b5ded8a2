#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/windows/window.h"
#include "runtime/kernels/workspace.h"

// For float and double. Images are dense and shaped [batch, positions..., channels], and the output
// is not empty.
namespace graphd::kernels {

// Only the last counts the padding, as zeros.
enum class Pooling { kMax, kSum, kMean, kPaddedMean };

void Pool(Pooling pooling, const Tensor& input, const Window& window, Tensor& output,
          const Workspace& workspace);

// Where the first maximum of each window lies in its image, in row-major order; -1 for a window of
// nothing but padding. The output is of type int64.
void ArgMaxPool(const Tensor& input, const Window& window, Tensor& output,
                const Workspace& workspace);

}  // namespace graphd::kernels
