#pragma once

#include <optional>
#include <span>

#include "runtime/kernels/products/batcher.h"
#include "runtime/plan/plan.h"

namespace graphd::runtime {

// The weights that a run with these feeds will multiply by, if they are enough to gain from
// company.
std::optional<kernels::Companions::Route> RouteOf(const Plan& plan, std::span<const Tensor> feeds);

}  // namespace graphd::runtime
