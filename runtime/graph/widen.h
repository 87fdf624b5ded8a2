#pragma once

#include <optional>

#include "runtime/graph/builder.h"

namespace graphd::runtime {

// The type that a node must be computed in, if its op has kWidens and its inputs are narrow.
std::optional<DType> WideTypeFor(const Node& node);

// Spells such a node as casts up, the op, and casts back.
std::vector<Value> Widen(Builder& builder, Node node, DType wide);

}  // namespace graphd::runtime
