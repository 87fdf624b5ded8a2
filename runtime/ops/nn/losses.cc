// Losses, and the scoring of predictions.

#include <cmath>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/elementwise/map.h"
#include "runtime/kernels/pacer.h"
#include "runtime/kernels/reductions/normalize.h"
#include "runtime/ops/nn/checks.h"

namespace graphd::runtime {
namespace {

const Attr<int64_t> kTop{"k"};

std::vector<Value> ExpandL2Loss(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const Value x = WidenFloat(builder.Op("Reshape", {expansion.input(0), builder.Ints({-1})}));
  const Value loss = builder.Op("Sum", {x * x, builder.Int(0)}) * 0.5;
  return {builder.Cast(loss, expansion.input(0).dtype())};
}

std::vector<Value> ExpandCrossEntropy(Expansion& expansion) {
  Builder& builder = expansion.builder();
  Value logits = WidenFloat(expansion.input(0));
  const Value labels = WidenFloat(expansion.input(1));
  // Softmax must see all of the classes, even if one logit stands for them.
  if (logits.shape().rank() != 2 || logits.shape()[1] <= 1) {
    const Value shape = builder.Op("BroadcastArgs", {ShapeOf(logits), ShapeOf(labels)});
    logits = OfRank(builder.Op("BroadcastTo", {logits, shape}), 2);
  }
  const Value logs = builder.Op("LogSoftmax", {logits});
  const Value loss = builder.Op("Sum", {OfRank(labels * -logs, 2), builder.Int(1)});
  const DType dtype = expansion.input(0).dtype();
  return {builder.Cast(loss, dtype), builder.Cast(builder.Op("Exp", {logs}) - labels, dtype)};
}

// Of the first input, [batch, classes], which the second has a label for each row of.
Shape ScoresShape(const InferContext& context) {
  const Shape scores = context.ShapeOfRank(0, 2);
  const std::optional<Shape> merged = Merge(scores, {context.ShapeOfRank(1, 1)[0], kUnknownDim});
  Require(merged.has_value(), kShapeMismatch,
          "logits and labels must have the same first dimension, got shapes {} and {}", scores,
          context.shape(1));
  return *merged;
}

int64_t LabelAt(const Tensor& labels, int64_t row) {
  return labels.dtype() == DType::kInt32 ? labels.data<int32_t>()[row]
                                         : labels.data<int64_t>()[row];
}

void InferSparseCrossEntropy(InferContext& context) {
  const Shape logits = ScoresShape(context);
  Require(logits[1] != 0, kBadSize, "there must be at least one class, got shape {}", logits);
  context.AddOutput(context.dtype(0), {logits[0]});
  context.AddOutput(context.dtype(0), logits);
}

void SparseCrossEntropy(KernelContext& context) {
  const Tensor& labels = context.input(1);
  const int64_t classes = context.input(0).dim(1);
  Tensor& gradient = context.AllocateOutput(1);
  kernels::LogSoftmax(context.input(0), gradient, context.workspace());
  Dispatch<float, double>(gradient.dtype(), [&]<class T>(T) {
    T* const loss = context.AllocateOutput(0).mutable_data<T>();
    T* const rows = gradient.mutable_data<T>();
    kernels::Pacer pacer(context.workspace());
    for (int64_t row = 0; row < labels.size(); ++row, pacer.Step()) {
      const int64_t label = LabelAt(labels, row);
      Require(label >= 0 && label < classes, kIndexOutOfRange,
              "received a label value of {}, which is outside the valid range of [0, {})", label,
              classes);
      loss[row] = 0 - rows[row * classes + label];
    }
    kernels::Map(FindLoop(kernels::UnaryFn::kExp, gradient.dtype()), {&gradient}, gradient,
                 context.workspace());
    for (int64_t row = 0; row < labels.size(); ++row, pacer.Step())
      rows[row * classes + LabelAt(labels, row)] -= 1;
  });
}

void InferInTopK(InferContext& context) {
  context.ShapeOfRank(2, 0);
  context.AddOutput(DType::kBool, {ScoresShape(context)[0]});
}

bool IsInTop(std::span<const float> scores, int64_t target, int64_t k) {
  if (target < 0 || target >= std::ssize(scores)) return false;
  const float own = scores[target];
  int64_t better = 0;
  int not_finite = 0;
  // A loop of a fixed length becomes vector code.
  const auto count = [&](const float* block, auto length) {
    int above = 0;
    for (size_t i = 0; i < length; ++i) {
      above += block[i] > own;
      not_finite |= block[i] - block[i] != 0;
    }
    better += above;
  };
  constexpr std::integral_constant<size_t, 64> kBlock;
  for (; scores.size() >= kBlock; scores = scores.subspan(kBlock)) {
    count(scores.data(), kBlock);
    if (better >= k) return false;
  }
  count(scores.data(), scores.size());
  return not_finite == 0 && better < k;
}

void InTopK(KernelContext& context) {
  const std::span<const float> scores = context.input(0).values<float>();
  const int64_t classes = context.input(0).dim(1);
  const Tensor& targets = context.input(1);
  const int64_t k = context.input(2).ToInts().front();
  bool* const hits = context.AllocateOutput(0).mutable_data<bool>();
  context.workspace().ForEachRange(
      targets.size(), 0.2 * classes + 3, 64, [&](int64_t row, int64_t end) {
        for (; row < end; ++row) {
          hits[row] = IsInTop(scores.subspan(row * classes, classes), LabelAt(targets, row), k);
        }
      });
}

std::vector<Value> ExpandInTopK(Expansion& expansion) {
  Builder& builder = expansion.builder();
  return builder.MultiOp(
      "InTopKV2", {expansion.input(0), expansion.input(1), builder.Int(expansion.attr(kTop))});
}

const RegisterOps kOps{
    {.name = "L2Loss",
     .doc = "Half the sum of the squares.",
     .inputs = {{"t", kFloats}},
     .expand = ExpandL2Loss},
    {.name = "SoftmaxCrossEntropyWithLogits",
     .doc = "The cross entropy of each row's softmax against probabilities, and its gradient.",
     .inputs = {{"features", kFloats, kT}, {"labels", kFloats, kT}},
     .outputs = {"loss", "backprop"},
     .expand = ExpandCrossEntropy},
    {.name = "SparseSoftmaxCrossEntropyWithLogits",
     .doc = "The cross entropy of each row's softmax against one class, and its gradient.",
     .inputs = {{"features", kFloats, kT | kOverwrite}, {"labels", kIndexTypes}},
     .outputs = {"loss", "backprop"},
     .traits = kWidens,
     .infer = InferSparseCrossEntropy,
     .kernel = SparseCrossEntropy},
    {.name = "InTopKV2",
     .doc = "Whether a row is finite and has fewer than k scores above its target's.",
     .inputs = {{"predictions", {DType::kFloat32}}, {"targets", kIndexTypes}, {"k", kIndexTypes}},
     .outputs = {"precision"},
     .infer = InferInTopK,
     .kernel = InTopK},
    {.name = "InTopK",
     .doc = "InTopKV2 with k as an attribute.",
     .inputs = {{"predictions", {DType::kFloat32}}, {"targets", kIndexTypes}},
     .outputs = {"precision"},
     .attrs = {&kTop},
     .expand = ExpandInTopK},
};

}  // namespace
}  // namespace graphd::runtime
