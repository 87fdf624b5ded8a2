#include "runtime/plan/fusions/activations.h"

#include "runtime/plan/fusions/patterns.h"

namespace graphd::runtime {
namespace {

using kernels::Activation;

// Steps back from `value` over an `op` with a constant, and returns the constant.
std::optional<double> Peel(const Rewriter& rewriter, Endpoint& value, std::string_view op) {
  const std::optional<WithScalar> split = SplitScalar(rewriter.SoleProducer(value, op));
  if (!split) return std::nullopt;
  value = split->operand;
  return split->scalar;
}

std::optional<SpelledActivation> GatedBy(const Rewriter& rewriter, Endpoint x, Endpoint gate) {
  if (const Node* sigmoid = rewriter.SoleProducer(gate, "Sigmoid")) {
    if (sigmoid->inputs[0] != x) return std::nullopt;
    return SpelledActivation{{Activation::kSwish}, x, 2};
  }
  if (Peel(rewriter, gate, "Maximum") != 0.0 || Peel(rewriter, gate, "Minimum") != 1.0) {
    return std::nullopt;
  }
  const std::optional<double> offset = Peel(rewriter, gate, "AddV2");
  const std::optional<double> slope = Peel(rewriter, gate, "Mul");
  if (!offset || !slope || gate != x) return std::nullopt;
  return SpelledActivation{{Activation::kHardSwish, *slope, *offset}, x, 2};
}

}  // namespace

std::optional<SpelledActivation> ActivationEndingAt(const Rewriter& rewriter, const Node& last) {
  if (last.Is("Mul")) {
    return InEitherOrder(&last, [&](Endpoint a, Endpoint b) { return GatedBy(rewriter, a, b); });
  }
  const std::optional<double> slope = last.Is("_LeakyRelu") ? ScalarInput(last, 1) : std::nullopt;
  if (!slope) return std::nullopt;
  return SpelledActivation{{Activation::kLeakyRelu, *slope}, last.inputs[0], 1};
}

}  // namespace graphd::runtime
