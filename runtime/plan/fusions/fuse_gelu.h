#pragma once

#include "runtime/plan/fusions/rewriter.h"

namespace graphd::runtime {

// Replaces x (1 + erf(x / sqrt 2)) / 2, or its form with tanh, by Gelu. The products may be grouped
// and ordered in any way, but their constants must be right to within rounding.
void FuseGelu(Rewriter& rewriter, const Node& last);

}  // namespace graphd::runtime
