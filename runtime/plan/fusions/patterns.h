#pragma once

#include <optional>

#include "runtime/plan/fusions/rewriter.h"

// Questions that fusions ask of the arithmetic in a draft.
namespace graphd::runtime {

// The value of an operand, if it is a constant of one float that leaves the other's shape as it is.
std::optional<double> ScalarBeside(Endpoint operand, Endpoint other);
// The same for one input of a node that has two.
std::optional<double> ScalarInput(const Node& node, int index);

// The first answer of `match(a, b)` for the two inputs of a node in either order. Nothing for a
// null node.
template <class Match>
auto InEitherOrder(const Node* node, Match match) -> decltype(match(Endpoint(), Endpoint())) {
  if (node == nullptr) return {};
  if (auto found = match(node->inputs[0], node->inputs[1])) return found;
  return match(node->inputs[1], node->inputs[0]);
}

struct WithScalar {
  Endpoint operand;
  double scalar;
};

// Splits a node that commutes, and may be null, into a ScalarInput and the other input.
std::optional<WithScalar> SplitScalar(const Node* node);

}  // namespace graphd::runtime
