#include "runtime/plan/row_tiles/row_rules.h"

#include <algorithm>

#include "runtime/graph/fused_formula.h"

namespace graphd::runtime {
namespace {

// Images lie channels-last, which a dense result would undo.
constexpr int kHighestRank = 3;

bool IsPlain(const TensorType& type) {
  return (kNumbers | kBools).contains(type.dtype) && type.shape.rank() <= kHighestRank &&
         type.shape.num_elements() > 0;
}

// Empty unless they are known.
Dims IntsOf(Endpoint value) {
  return value.node->Is("Const") && value.constant()->dense() ? value.constant()->ToInts() : Dims();
}

RowRule Broadcasting(const Node& node) {
  const Shape& output = node.outputs[0].shape;
  RowRule rule;
  for (const Endpoint input : node.inputs) {
    const Shape& shape = input.type().shape;
    rule.splits.push_back(shape.rank() == output.rank() && shape[0] == output[0]);
  }
  return rule;
}

std::optional<RowRule> Multiplying(const Node& node) {
  RowRule rule = Broadcasting(node);
  rule.multiplies = true;
  if (node.outputs[0].shape.rank() > 2) return rule;
  const bool turns_a =
      std::get<bool>(node.AttrNamed(node.Is("BatchMatMulV2") ? "adj_x" : "transpose_a"));
  rule.splits[1] = false;
  return !turns_a && rule.splits[0] ? std::optional(rule) : std::nullopt;
}

// For an op that works on its first `count` inputs, as the others direct.
std::optional<RowRule> OnFirstInputs(const Node& node, bool keeps_rows, size_t count,
                                     RowRule rule = {}) {
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    keeps_rows &=
        i < count ? node.inputs[i].type().shape.rank() > 0 : node.inputs[i].node->Is("Const");
    rule.splits.push_back(i < count);
  }
  return keeps_rows ? std::optional(rule) : std::nullopt;
}

}  // namespace

std::optional<RowRule> RowRuleOf(const Node& node) {
  if (!node.settled || node.stateful || node.device || !node.control_inputs.empty() ||
      node.inputs.empty() || node.outputs.size() != 1 || !IsPlain(node.outputs[0]) ||
      node.outputs[0].shape.rank() == 0) {
    return std::nullopt;
  }
  const auto is_plain = [&](Endpoint input) {
    return IsPlain(input.type()) || (node.Is("Sum") && input == node.inputs.back());
  };
  if (!std::ranges::all_of(node.inputs, is_plain)) return std::nullopt;

  if (node.Is("MatMul") || node.Is("BatchMatMulV2") || node.Is("_FusedMatMul"))
    return Multiplying(node);
  if ((node.op->loop && node.op->loop(node)) || node.Is("AddN") ||
      (node.Is("_Formula") && !FusedFormula::Of(node).closing)) {
    return Broadcasting(node);
  }
  const Shape& input = node.inputs[0].type().shape;
  const Shape& output = node.outputs[0].shape;
  const bool same_rows = input.rank() > 0 && input[0] == output[0];
  if (node.Is("Reshape"))
    return OnFirstInputs(node, true, 1, {.is_view = true, .spells_shape = true});
  if (node.Is("Slice"))
    return OnFirstInputs(node, same_rows, 1, {.is_view = true, .spells_shape = true});
  if (node.Is("ConcatV2")) return OnFirstInputs(node, same_rows, node.inputs.size() - 1);
  if (node.Is("PadV2")) return OnFirstInputs(node, same_rows, 1);
  if (node.Is("Softmax") || node.Is("LayerNorm")) return OnFirstInputs(node, output.rank() > 1, 1);
  if (node.Is("Sum")) {
    const auto is_first = [&](int64_t axis) { return axis == 0 || axis == -input.rank(); };
    return OnFirstInputs(node, std::ranges::none_of(IntsOf(node.inputs[1]), is_first), 1,
                         {.is_view = input == output});
  }
  return std::nullopt;
}

}  // namespace graphd::runtime
