#pragma once

#include "runtime/plan/draft.h"
#include "runtime/plan/options.h"

namespace graphd::runtime {

// Gives a ScalarProgram to each While whose functions do nothing but arithmetic, If and While, if
// its values may be scalars.
void CompileScalarLoops(Draft& draft, const PlanOptions& options);

}  // namespace graphd::runtime
