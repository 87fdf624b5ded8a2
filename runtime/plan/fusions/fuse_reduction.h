#pragma once

#include "runtime/plan/fusions/rewriter.h"

namespace graphd::runtime {

// Makes a reduction along constant axes the end of the formula, or the element-wise op, before it.
void FuseReduction(Rewriter& rewriter, const Node& last);

}  // namespace graphd::runtime
