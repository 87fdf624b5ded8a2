#pragma once

#include "runtime/kernels/workspace.h"
#include "runtime/plan/draft.h"

namespace graphd::runtime {

// Where small products and element-wise ops follow each other on tall tensors of known shape, runs
// them as one node, on tiles of rows that fit the cache. That node needs the inputs of them all,
// which a partial run may not have.
void TileRows(Draft& draft, const kernels::Workspace& workspace);

}  // namespace graphd::runtime
