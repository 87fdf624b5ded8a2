#pragma once

#include <span>

#include "runtime/kernels/resampling/taps.h"

namespace graphd::kernels {

// Resizes a tensor of float or double, one axis after another; `axes` has an entry for each. An
// image that lies channels-last gives one that does.
Tensor Resize(const Tensor& input, const ResizeMethod& method, std::span<const ResizedAxis> axes,
              const Workspace& workspace);

}  // namespace graphd::kernels
