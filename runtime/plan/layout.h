#pragma once

#include "runtime/plan/plan.h"

namespace graphd::runtime {

// Makes the steps of `plan.draft`, with a slot for each value and the number of times it is read.
// Sizes play no part, so one plan serves shapes that change with every run.
void LayOut(Plan& plan, const PlanOptions& options);

}  // namespace graphd::runtime
