#pragma once

#include <optional>
#include <vector>

#include "runtime/plan/draft.h"
#include "runtime/plan/options.h"

namespace graphd::runtime {

// The node's outputs, if they follow from constants and are not much larger than those.
std::optional<std::vector<Tensor>> Fold(const Node& node, const PlanOptions& options);

}  // namespace graphd::runtime
