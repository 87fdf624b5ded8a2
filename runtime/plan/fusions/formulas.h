#pragma once

#include <span>

#include "runtime/graph/fused_formula.h"

// How element-wise nodes become a formula.
namespace graphd::runtime {

bool IsFusable(const Node& node);

// A formula holds these itself. Any other value that it reads is an input.
bool IsScalarConstant(Endpoint value);

// Takes fusable nodes, the last one first, and all the inputs that they need.
FusedFormula Spell(std::span<const Node* const> nodes, std::span<const Endpoint> inputs);

}  // namespace graphd::runtime
