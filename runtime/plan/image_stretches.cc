#include "runtime/plan/image_stretches.h"

#include <algorithm>

namespace graphd::runtime {
namespace {

// Reading a filter anew for each image costs more than it saves if it dwarfs the image's result.
constexpr int64_t kLargeFilterBytes = 1 << 20;
constexpr int64_t kMostWeightsPerResult = 16;

bool IsConstant(Endpoint value) { return value.node->Is("Const"); }

bool Convolves(const Node& node) {
  return node.Is("Convolution") || node.Is("_FusedConvolution") || node.Is("ConvolutionTranspose");
}

// Whether an operand that is broadcast to a node's result has the batch, or is the same for all.
bool LinesUp(Endpoint operand, int rank) {
  const Shape& shape = operand.type().shape;
  if (!IsConstant(operand)) return shape.rank() == rank;
  return shape.rank() < rank || shape[0] == 1;
}

bool IsWorthReadingAgain(const Tensor& filter, Shape result) {
  result[0] = 1;
  return filter.bytes() < kLargeFilterBytes || !result.is_known() ||
         filter.size() / kMostWeightsPerResult < result.num_elements();
}

std::optional<Dims> KnownInts(Endpoint value) {
  if (!IsConstant(value) || !value.constant()->dense()) return std::nullopt;
  return value.constant()->ToInts();
}

bool SparesBatch(const std::optional<Dims>& axes, int rank) {
  return axes && std::ranges::count(*axes, 0) + std::ranges::count(*axes, -rank) == 0;
}

// For an op whose inputs are broadcast against each other.
bool MapsImagesApart(const Node& node) {
  int rank = 0;
  for (const Endpoint input : node.inputs) {
    if (!input.type().shape.has_rank()) return false;
    rank = std::max(rank, input.type().shape.rank());
  }
  if (node.Is("_Formula")) {
    const auto& closing = FusedFormula::Of(node).closing;
    if (closing && !SparesBatch(closing->axes, rank)) return false;
  }
  return std::ranges::all_of(node.inputs, [&](Endpoint input) { return LinesUp(input, rank); });
}

// If so, each input that is no constant has the batch as its first axis, and so has the result.
bool TreatsImagesApart(const Node& node) {
  const Endpoints& inputs = node.inputs;
  if (node.stateful || node.device || node.outputs.size() != 1 ||
      std::ranges::all_of(inputs, IsConstant)) {
    return false;
  }
  const TensorType& result = node.outputs[0];
  if (!result.shape.has_rank() || result.shape.rank() < 2 || result.dtype >= DType::kString) {
    return false;
  }
  const int rank = result.shape.rank();
  const auto lines_up = [&](Endpoint input) { return LinesUp(input, rank); };
  if (node.Is("_Formula") || node.op->loop) return MapsImagesApart(node);
  if (IsConstant(inputs[0])) return false;
  const int input_rank = inputs[0].type().shape.rank();
  if (Convolves(node)) {
    return input_rank == rank && IsConstant(inputs[1]) &&
           IsWorthReadingAgain(*inputs[1].constant(), result.shape) &&
           std::all_of(inputs.begin() + 2, inputs.end(), lines_up);
  }
  if (node.Is("ConcatV2")) {
    return SparesBatch(KnownInts(inputs.back()), rank) &&
           std::none_of(inputs.begin(), inputs.end() - 1, IsConstant);
  }
  if (!std::all_of(inputs.begin() + 1, inputs.end(), IsConstant)) return false;
  if (node.Is("Mean") || node.Is("Max") || node.Is("Sum")) {
    return inputs[0].type().shape.has_rank() && SparesBatch(KnownInts(inputs[1]), input_rank);
  }
  if (node.Is("Transpose") || node.Is("PadV2")) {
    const std::optional<Dims> list = KnownInts(inputs[1]);
    return list && (*list)[0] == 0 && (node.Is("Transpose") || (*list)[1] == 0);
  }
  return node.Is("Pool");
}

}  // namespace

void MarkImageStretches(Plan& plan) {
  const auto is_apart = [](const Step& step) { return TreatsImagesApart(*step.node); };
  const auto convolves = [](const Step& step) { return Convolves(*step.node); };
  const auto computes = [](const Step& step) { return !step.node->Is("Transpose"); };
  if (std::ranges::none_of(plan.steps, convolves)) return;
  for (auto first = plan.steps.begin(), end = first; first != plan.steps.end(); first = end) {
    first = std::find_if(first, plan.steps.end(), is_apart);
    end = std::find_if_not(first, plan.steps.end(), is_apart);
    if (std::count_if(first, end, computes) < 2 || std::none_of(first, end, convolves)) continue;
    first->image_steps = static_cast<int>(end - first);
    // The batch that these see may be smaller than the graph says.
    for (auto step = first; step != end; ++step) plan.draft.nodes[step->node->id]->settled = false;
  }
}

}  // namespace graphd::runtime
