#pragma once

#include "runtime/plan/fusions/rewriter.h"

namespace graphd::runtime {

// Lets a convolution absorb what follows it: constant factors and offsets by channel, such as a
// bias and a batch normalisation; then a residual; then Relu or other constant bounds; then
// Swish, HardSwish or LeakyRelu.
void FuseConvolution(Rewriter& rewriter, const Node& last);

}  // namespace graphd::runtime
