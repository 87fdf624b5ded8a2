#pragma once

#include "runtime/plan/options.h"
#include "runtime/plan/split/placement.h"

namespace graphd::runtime {

// Replaces the nodes that remote workers are to run with a few _Segments, whose functions have
// them. Returns how to place the functions that the master still calls itself.
absl::flat_hash_map<const Function*, Placement> Split(Draft& draft, const Placement& placement,
                                                      const PlanOptions& options);

}  // namespace graphd::runtime
