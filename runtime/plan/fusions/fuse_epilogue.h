#pragma once

#include "runtime/plan/fusions/rewriter.h"

namespace graphd::runtime {

// Moves a bias, an activation and a residual, in that order and each optional, into the matrix
// product before them.
void FuseEpilogue(Rewriter& rewriter, const Node& last);

}  // namespace graphd::runtime
