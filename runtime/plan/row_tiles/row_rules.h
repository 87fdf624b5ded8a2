#pragma once

#include <optional>

#include "runtime/graph/node.h"

namespace graphd::runtime {

// How a node computes a stretch of its first axis from the same share of its inputs' first axes.
struct RowRule {
  absl::InlinedVector<bool, 4> splits;  // By input. Every stretch needs all of the others.
  bool multiplies = false;
  bool is_view = false;
  bool spells_shape = false;  // The last input is the output's shape.
};

// Nothing unless every shape is known, and the node is stateless and cannot fail.
std::optional<RowRule> RowRuleOf(const Node& node);

inline int64_t BytesOf(const TensorType& type) {
  return type.shape.num_elements() * static_cast<int64_t>(SizeOf(type.dtype));
}

}  // namespace graphd::runtime
