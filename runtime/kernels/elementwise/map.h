#pragma once

#include <absl/types/span.h>

#include <span>

#include "runtime/core/tensor.h"
#include "runtime/kernels/elementwise/map_loops.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// Fills a dense output by applying a loop to inputs that broadcast to its shape. The inputs may
// have any strides, and a dense one of the output's type and shape may be the output itself.
void Map(const MapLoop& loop, absl::Span<const Tensor* const> inputs, Tensor& output,
         const Workspace& workspace);

}  // namespace graphd::kernels
