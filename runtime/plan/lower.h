#pragma once

#include "runtime/plan/draft.h"
#include "runtime/plan/options.h"

namespace graphd::runtime {

// Copies what a cut needs into a draft: calls inlined, ops expanded, narrow types widened, and
// shapes inferred anew, since a fed tensor need not be like the one that it replaces.
Draft Lower(const Cut& cut, const PlanOptions& options);

}  // namespace graphd::runtime
