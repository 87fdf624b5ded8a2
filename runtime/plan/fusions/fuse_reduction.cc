#include "runtime/plan/fusions/fuse_reduction.h"

#include <algorithm>

#include "runtime/plan/fusions/formulas.h"

namespace graphd::runtime {
namespace {

std::optional<FusedFormula::Closing> AsClosing(const Node& node) {
  // In the order of kernels::Reduction.
  constexpr std::string_view kNames[] = {"Sum", "Mean", "Prod", "Max", "Min", "All", "Any"};
  const auto* const name = std::ranges::find(kNames, node.op->name);
  if (name == std::end(kNames) || !node.inputs[1].node->Is("Const")) return std::nullopt;
  const Tensor& axes = *node.inputs[1].constant();
  if (!axes.dense()) return std::nullopt;
  return FusedFormula::Closing{static_cast<kernels::Reduction>(name - kNames), axes.ToInts(),
                               std::get<bool>(node.AttrNamed("keep_dims"))};
}

}  // namespace

void FuseReduction(Rewriter& rewriter, const Node& last) {
  const std::optional<FusedFormula::Closing> closing = AsClosing(last);
  if (!closing) return;
  const Node* source = rewriter.SoleProducer(last.inputs[0], last.inputs[0].node->op->name);
  if (source == nullptr) return;
  const bool is_formula = source->Is("_Formula");
  if (is_formula ? FusedFormula::Of(*source).closing.has_value() : !IsFusable(*source)) return;

  Endpoints inputs;
  for (const Endpoint input : source->inputs) {
    if (!IsScalarConstant(input) && std::ranges::count(inputs, input) == 0) inputs.push_back(input);
  }
  const FusedFormula open = is_formula ? FusedFormula::Of(*source) : Spell({&source, 1}, inputs);
  std::vector<FusedFormula::Origin> origins = open.origins;
  origins.push_back({last.name, last.op, last.written_op});
  auto closed = std::make_shared<FusedFormula>(open.formula, std::move(origins), closing);
  rewriter.Replace(
      "_Formula", std::move(inputs),
      {{"formula", Tensor::FromResource(std::move(closed), rewriter.workspace().account())}});
}

}  // namespace graphd::runtime
