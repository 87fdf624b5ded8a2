#pragma once

#include "runtime/kernels/reductions/axis_split.h"
#include "runtime/kernels/reductions/elements.h"

namespace graphd::kernels {

// Combines along a middle axis of two or more elements, with a function of FindReductionLoops, and
// gives a vector. A long axis takes several rounds, each of which leaves a total for each block.
Tensor ReduceAxis(BinaryFn fn, const Elements& elements, AxisSplit split,
                  const Workspace& workspace);

}  // namespace graphd::kernels
