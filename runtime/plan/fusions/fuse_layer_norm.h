#pragma once

#include "runtime/plan/fusions/rewriter.h"

namespace graphd::runtime {

// Replaces (x - mean) / sqrt(variance + epsilon) * scale + offset over the last axis by LayerNorm,
// as PyTorch spells it or as TensorFlow does.
void FuseLayerNorm(Rewriter& rewriter, const Node& last);
// The same for x / sqrt(mean(x^2) + epsilon) * scale.
void FuseRmsNorm(Rewriter& rewriter, const Node& last);

}  // namespace graphd::runtime
