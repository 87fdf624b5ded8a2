#pragma once

#include "runtime/plan/fusions/rewriter.h"

namespace graphd::runtime {

// Joins a depthwise convolution with the thin ones before and after it, and a thin one with its
// max pool. All do too little arithmetic to hide their memory traffic, and then run together, over
// bands of lines.
void FuseBands(Rewriter& rewriter, const Node& last);

}  // namespace graphd::runtime
