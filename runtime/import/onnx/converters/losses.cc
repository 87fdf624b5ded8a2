// Losses of classification. The classes lie along axis 1.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"

namespace graphd::runtime::onnx_import {
namespace {

Value NegativeLogLikelihood(OnnxNode& node, Value log_probabilities) {
  Builder& builder = node.builder();
  const Value zero = ZeroLike(log_probabilities);
  const Value labels = builder.Cast(node.input(1), DType::kInt64);
  const Value counts = node.has_attribute("ignore_index")
                           ? node.Op("NotEqual", {labels, builder.Int(node.Int("ignore_index"))})
                           : builder.Scalar(1, DType::kBool);
  const Value classes = Select(counts, labels, builder.Int(0));
  const Value picked =
      node.Op("TakeAlongAxis", {log_probabilities, ExpandDims(classes, 1)}, {{"axis", int64_t{1}}});
  const std::optional<Value> class_weights = node.optional_input(2);
  const Value weights = class_weights ? Take(*class_weights, classes, 0)
                                      : node.Op("Fill", {ShapeOf(labels), ScalarLike(zero, 1)});
  const Value losses = Select(counts, -Squeeze(picked, {1}) * weights, zero);

  const auto total = [&](Value x) { return node.Op("Sum", {x, builder.Ints(Iota(0, RankOf(x)))}); };
  const std::string_view reduction = node.Choice("reduction", {"mean", "sum", "none"});
  if (reduction == "none") return losses;
  return reduction == "sum" ? total(losses) : total(losses) / total(Select(counts, weights, zero));
}

Values NegativeLogLikelihoodLoss(OnnxNode& node) {
  return {NegativeLogLikelihood(node, node.input(0))};
}

Values SoftmaxCrossEntropyLoss(OnnxNode& node) {
  const Value log_probabilities =
      SwapWithLastAxis(node.Op("LogSoftmax", {SwapWithLastAxis(node.input(0), 1)}), 1);
  return {NegativeLogLikelihood(node, log_probabilities), log_probabilities};
}

}  // namespace

std::vector<Converter> LossConverters() {
  return {
      {"NegativeLogLikelihoodLoss", NegativeLogLikelihoodLoss, kWidened},
      {"SoftmaxCrossEntropyLoss", SoftmaxCrossEntropyLoss, kWidened},
  };
}

}  // namespace graphd::runtime::onnx_import
