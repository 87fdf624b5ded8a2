#pragma once

#include <vector>

#include "runtime/plan/draft.h"

namespace graphd::runtime {

// The nodes that a cut's fetches and targets need, in the graph's order. It stops at the feeds,
// and costs what it reaches whatever the size of the graph.
std::vector<const Node*> Reach(const Cut& cut);

// The cut that calls a function.
Cut CutOf(const Function& function);

}  // namespace graphd::runtime
