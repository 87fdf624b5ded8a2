#pragma once

#include <span>
#include <string_view>

#include "runtime/plan/fusions/rewriter.h"

namespace graphd::runtime {

// A pass that replaces a pattern of nodes with one.
struct Fusion {
  std::string_view name;
  void (*apply)(Draft& draft, const kernels::Workspace& workspace);
};

// In the order in which they run.
std::span<const Fusion> Fusions();

}  // namespace graphd::runtime
