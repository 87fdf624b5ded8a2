#pragma once

#include <span>
#include <string_view>

#include "runtime/plan/fusions/rewriter.h"

namespace graphd::runtime {

// A pass that replaces a pattern of nodes with one.
struct Fusion {
  std::string_view name;
  // Called for each node in order; fuses the pattern that ends there, if one does.
  void (*fuse)(Rewriter& rewriter, const Node& last);
};

// In the order in which they run.
std::span<const Fusion> Fusions();

}  // namespace graphd::runtime
