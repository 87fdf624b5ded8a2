#include "runtime/plan/fusions/formulas.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <optional>

namespace graphd::runtime {
namespace {

using kernels::Formula;

// Of a divisor that is a power of two. Multiplying by it gives the same bits, and is quicker.
std::optional<Tensor> ExactReciprocal(const Node& node) {
  if (!(node.Is("RealDiv") || node.Is("Div")) || !IsScalarConstant(node.inputs[1])) return {};
  const Tensor& divisor = *node.inputs[1].constant();
  std::optional<Tensor> reciprocal;
  Dispatch<float, double>(divisor.dtype(), [&]<class T>(T) {
    int exponent = 0;
    const T value = divisor.scalar<T>();
    if (std::frexp(std::abs(value), &exponent) == 0.5 && std::isnormal(1 / value)) {
      reciprocal = Tensor::Scalar<T>(1 / value);
    }
  });
  return reciprocal;
}

bool IsFloatSquare(const Node& node) {
  return node.Is("Mul") && node.inputs[0] == node.inputs[1] && kFloats.contains(node.InputType(0));
}

}  // namespace

bool IsFusable(const Node& node) {
  const auto is_text = [](Endpoint input) { return input.type().dtype == DType::kString; };
  return node.op->loop && std::ranges::none_of(node.inputs, is_text) && node.op->loop(node);
}

bool IsScalarConstant(Endpoint value) {
  return value.node->Is("Const") && value.constant()->rank() == 0;
}

FusedFormula Spell(std::span<const Node* const> nodes, std::span<const Endpoint> inputs) {
  absl::flat_hash_map<Endpoint, int> terms;
  absl::flat_hash_map<const Node*, int> reciprocals;
  int count = 0;
  for (const Endpoint input : inputs) terms[input] = count++;
  std::vector<Tensor> scalars;
  const auto add_scalar = [&](Tensor scalar) {
    scalars.push_back(std::move(scalar));
    return count++;
  };
  for (const Node* node : nodes) {
    for (const Endpoint input : node->inputs) {
      if (IsScalarConstant(input) && !terms.contains(input))
        terms[input] = add_scalar(*input.constant());
    }
    if (const auto reciprocal = ExactReciprocal(*node)) reciprocals[node] = add_scalar(*reciprocal);
  }

  std::vector<Formula::Step> steps;
  std::vector<FusedFormula::Origin> origins;
  for (auto next = nodes.rbegin(); next != nodes.rend(); ++next) {
    const Node& node = **next;
    Formula::Step step{node.op->loop(node), node.outputs[0].dtype};
    for (const Endpoint input : node.inputs) step.operands.push_back(terms.at(input));
    if (const auto found = reciprocals.find(&node); found != reciprocals.end()) {
      step.loop = FindLoop(kernels::BinaryFn::kMul, step.dtype);
      step.operands[1] = found->second;
    } else if (IsFloatSquare(node)) {
      step.loop = FindLoop(kernels::UnaryFn::kSquare, step.dtype);
      step.operands.pop_back();
    }
    steps.push_back(std::move(step));
    origins.push_back({node.name, node.op, node.written_op});
    terms[{&node}] = count++;
  }
  return {Formula(static_cast<int>(inputs.size()), std::move(scalars), std::move(steps)),
          std::move(origins)};
}

}  // namespace graphd::runtime
