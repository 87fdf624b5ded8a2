#include "runtime/plan/fusions/patterns.h"

namespace graphd::runtime {

std::optional<double> ScalarBeside(Endpoint operand, Endpoint other) {
  const Tensor* value = operand.constant();
  if (value == nullptr || value->size() != 1) return std::nullopt;
  if (value->rank() > other.type().shape.rank()) return std::nullopt;
  if (value->dtype() == DType::kFloat32) return value->scalar<float>();
  if (value->dtype() == DType::kFloat64) return value->scalar<double>();
  return std::nullopt;
}

std::optional<double> ScalarInput(const Node& node, int index) {
  return ScalarBeside(node.inputs[index], node.inputs[1 - index]);
}

std::optional<WithScalar> SplitScalar(const Node* node) {
  if (node == nullptr) return std::nullopt;
  if (const auto scalar = ScalarInput(*node, 1)) return WithScalar{node->inputs[0], *scalar};
  if (const auto scalar = ScalarInput(*node, 0)) return WithScalar{node->inputs[1], *scalar};
  return std::nullopt;
}

}  // namespace graphd::runtime
