#pragma once

#include <span>

#include "runtime/kernels/resampling/taps.h"

namespace graphd::kernels {

// One axis of a dense tensor of float or double, which is not empty.
Tensor ResampleAxis(const Tensor& input, int axis, const Taps& taps, double extrapolation,
                    const Workspace& workspace);

// Resizes a tensor of float or double, one axis after another; `axes` has an entry for each. An
// image that lies channels-last gives one that does.
Tensor Resize(const Tensor& input, const ResizeMethod& method, std::span<const ResizedAxis> axes,
              const Workspace& workspace);

}  // namespace graphd::kernels
