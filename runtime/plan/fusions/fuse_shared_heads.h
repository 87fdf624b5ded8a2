#pragma once

#include "runtime/plan/fusions/rewriter.h"

namespace graphd::runtime {

// Keys and values that are repeated for groups of query heads are not copied on their way to an
// _Attention.
void FuseSharedHeads(Draft& draft, const kernels::Workspace& workspace);

}  // namespace graphd::runtime
