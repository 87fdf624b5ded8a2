#pragma once

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/resampling/taps.h"
#include "runtime/ops/nn/checks.h"

// For ops that resize their first input, [batch, height, width, channels], as the second says.
namespace graphd::runtime {

// The height and the width: from a vector, or for a gradient from the images that were resized.
Shape NewSize(InferContext& context);
Shape OriginalSize(const InferContext& context);
void AddResized(InferContext& context, DType dtype, const Shape& size);

// Those of the forward op, or none for an axis that stays as it is.
using TapFinder = absl::FunctionRef<kernels::Taps(int axis, int64_t input, int64_t output)>;
// Makes the output. With `backward` it is the gradient.
void ResampleImages(KernelContext& context, bool backward, TapFinder find_taps);

}  // namespace graphd::runtime
