#pragma once

#include "runtime/graph/fused_convolution.h"
#include "runtime/plan/fusions/rewriter.h"

namespace graphd::runtime {

// Lets a convolution absorb what follows it: constant factors and offsets by channel, such as a
// bias and a batch normalisation; then a residual; then Relu or other constant bounds; then
// Swish, HardSwish or LeakyRelu.
void FuseConvolution(Rewriter& rewriter, const Node& last);

// Turns the node being shown into a fused convolution, whose window and groups are another's.
void ReplaceWithConvolution(Rewriter& rewriter, const Node& window, Endpoints inputs,
                            FusedConvolution fused);

}  // namespace graphd::runtime
