#pragma once

#include "runtime/plan/draft.h"
#include "runtime/plan/options.h"

namespace graphd::runtime {

// Gives a LoopProgram to each stateless While that computes only small tensors of fixed shapes.
// A value whose rank is open is taken for a scalar, which the run then checks.
void CompileSmallLoops(Draft& draft, const PlanOptions& options);

}  // namespace graphd::runtime
