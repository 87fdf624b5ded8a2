#pragma once

#include "runtime/kernels/workspace.h"
#include "runtime/plan/draft.h"

namespace graphd::runtime {

// Makes one _Formula of each group of element-wise nodes of which only the last is used elsewhere.
void FuseElementwise(Draft& draft, const kernels::Workspace& workspace);

}  // namespace graphd::runtime
