// Connectionist temporal classification of logits shaped [steps, batch, classes].

#include "runtime/kernels/training/ctc.h"

#include <numeric>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/elementwise/map.h"
#include "runtime/kernels/pacer.h"
#include "runtime/kernels/reductions/normalize.h"
#include "runtime/kernels/reductions/reduce.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/nn/checks.h"

namespace graphd::runtime {
namespace {

const Attr<bool> kCollapseLabels{"preprocess_collapse_repeated", false};
const Attr<bool> kPathsMergeRepeats{"ctc_merge_repeated", true};
const Attr<bool> kIgnoreLongLabels{"ignore_longer_outputs_than_inputs", false};
const Attr<bool> kMergeRepeats{"merge_repeated", false};
const Attr<int64_t> kBlank{"blank_index", -1};

// The last input has the lengths of the sequences.
Shape LogitsShape(const InferContext& context) {
  const Shape logits = context.ShapeOfRank(0, 3);
  RequireInputShape(context, context.num_inputs() - 1, "sequence_length", {logits[1]});
  Require(std::ranges::count(logits, 0) == 0, kBadSize, "the logits are empty, of shape {}",
          logits);
  return logits;
}

std::span<const int32_t> Lengths(const KernelContext& context) {
  const std::span<const int32_t> lengths = context.inputs().back().values<int32_t>();
  const int64_t steps = context.input(0).dim(0);
  for (const int32_t length : lengths) {
    Require(length >= 0 && length <= steps, kBadValue, "a length must be in [0, {}], got {}", steps,
            length);
  }
  return lengths;
}

void InferLoss(InferContext& context) {
  const Shape logits = LogitsShape(context);
  RequireInputShape(context, 1, "labels_indices", {VectorLength(context, 2), 2});
  context.AddOutput(context.dtype(0), {logits[1]});
  context.AddOutput(context.dtype(0), logits);
}

// Where the labels of each sequence start, and where the last end.
Tensor LabelStarts(const KernelContext& context) {
  const int64_t batch = context.input(0).dim(1);
  const std::span<const int64_t> indices = context.input(1).values<int64_t>();
  Tensor starts = Tensor::Zeros(DType::kInt64, {batch + 1}, context.account());
  auto* const counts = starts.mutable_data<int64_t>();
  for (size_t i = 0; i < indices.size(); i += 2) {
    Require(indices[i] >= 0 && indices[i] < batch, kIndexOutOfRange,
            "a label's batch index must be in [0, {}), got {}", batch, indices[i]);
    Require(
        i == 0 || std::pair(indices[i - 2], indices[i - 1]) < std::pair(indices[i], indices[i + 1]),
        kBadValue, "label {} is out of order", i / 2);
    ++counts[indices[i] + 1];
  }
  std::partial_sum(counts, counts + batch + 1, counts);
  return starts;
}

// Labels from the blank up pad the end.
std::span<int32_t> CleanLabels(std::span<int32_t> labels, int32_t blank, bool collapse) {
  const auto is_real = [blank](int32_t label) { return label < blank; };
  Require(std::ranges::is_partitioned(labels, is_real) &&
              std::ranges::none_of(labels, [](int32_t label) { return label < 0; }),
          kBadValue, "labels must be in [0, {}), apart from padding at the end", blank);
  const auto end = std::ranges::partition_point(labels, is_real);
  return {labels.begin(), collapse ? std::unique(labels.begin(), end) : end};
}

template <class T>
void Loss(KernelContext& context) {
  const kernels::Workspace& workspace = context.workspace();
  const std::span<const int32_t> lengths = Lengths(context);
  const Tensor starts = LabelStarts(context);
  Tensor all_labels = context.TakeWritableInput(2);
  const Shape& shape = context.output_shape(1);
  const auto blank = static_cast<int32_t>(shape[2] - 1);
  Tensor logs = Tensor::Allocate(DTypeOf<T>(), shape, context.account());
  kernels::LogSoftmax(context.input(0), logs, workspace);
  T* const losses = context.AllocateOutput(0).mutable_data<T>();
  Tensor& gradients = context.AllocateOutput(1);
  kernels::Map(FindLoop(kernels::UnaryFn::kExp, DTypeOf<T>()), {&logs}, gradients, workspace);
  workspace.ForEachTask(shape[1], [&](int64_t i) {
    const int64_t* const bounds = starts.data<int64_t>() + i;
    const std::span given(all_labels.mutable_data<int32_t>() + bounds[0], bounds[1] - bounds[0]);
    const bool too_long = std::ssize(given) > lengths[i];
    Require(!too_long || context.attr(kIgnoreLongLabels), kBadValue,
            "not enough time for the {} labels of sequence {} in {} steps", given.size(), i,
            lengths[i]);
    const kernels::CtcSequence<T> sequence{
        .log_probabilities = {logs.data<T>() + i * shape[2], shape[1] * shape[2]},
        .steps = too_long ? 0 : lengths[i],
        .labels = CleanLabels(given, blank, context.attr(kCollapseLabels)),
        .blank = blank,
        .merges_repeats = context.attr(kPathsMergeRepeats)};
    Require(sequence.steps == 0 || !sequence.labels.empty(), kBadValue, "sequence {} has no labels",
            i);
    const kernels::Matrix<T> gradient{gradients.mutable_data<T>() + i * shape[2],
                                      shape[1] * shape[2]};
    losses[i] = sequence.steps > 0 ? static_cast<T>(sequence.Loss(gradient, workspace)) : 0;
    for (int64_t step = sequence.steps; step < shape[0]; ++step) {
      std::fill_n(&gradient(step, 0), shape[2], T{});
    }
  });
}

void InferDecoding(InferContext& context) {
  const Shape logits = LogitsShape(context);
  if (logits[2] != kUnknownDim) {
    const int64_t blank = context.attr(kBlank);
    Require(blank >= -logits[2] && blank < logits[2], kBadAttribute,
            "the blank {} is not among {} classes", blank, logits[2]);
  }
  context.AddOutput(DType::kInt64, {kUnknownDim, 2});
  context.AddOutput(DType::kInt64, {kUnknownDim});
  context.AddOutput(DType::kInt64, {2});
  context.AddOutput(context.dtype(0), {logits[1], 1});
}

template <class T>
void DecodeGreedily(KernelContext& context) {
  const Tensor& logits = context.input(0);
  const std::span<const int32_t> lengths = Lengths(context);
  const int64_t batch = logits.dim(1);
  const int64_t classes = logits.dim(2);
  const int64_t blank = (context.attr(kBlank) + classes) % classes;
  Tensor best = Tensor::Allocate(DType::kInt64, {logits.dim(0), batch}, context.account());
  kernels::ArgExtreme(/*largest=*/true, logits, 2, best, context.workspace());
  Tensor indices = Tensor::Allocate(DType::kInt64, {best.size(), 2}, context.account());
  Tensor labels = Tensor::Allocate(DType::kInt64, {best.size()}, context.account());
  T* const costs = context.AllocateOutput(3).mutable_data<T>();
  int64_t count = 0;
  int64_t longest = 0;
  kernels::Pacer pacer(context.workspace());
  for (int64_t i = 0; i < batch; ++i, pacer.Step()) {
    costs[i] = 0;
    for (int64_t step = 0, previous = -1, length = 0; step < lengths[i]; ++step, pacer.Step()) {
      const int64_t label = best.data<int64_t>()[step * batch + i];
      costs[i] -= logits.data<T>()[(step * batch + i) * classes + label];
      const bool repeats = std::exchange(previous, label) == label;
      if (label == blank || (repeats && context.attr(kMergeRepeats))) continue;
      std::ranges::copy(std::array{i, length++}, indices.mutable_data<int64_t>() + 2 * count);
      labels.mutable_data<int64_t>()[count++] = label;
      longest = std::max(longest, length);
    }
  }
  context.SetOutput(0, indices.View({count, 2}, {2, 1}));
  context.SetOutput(1, labels.View({count}, {1}));
  context.SetOutput(2, Tensor::Of<int64_t>({2}, {batch, longest}, context.account()));
}

constexpr Arg kLogits{"inputs", kFloats, kT};
constexpr Arg kLengths{"sequence_length", {DType::kInt32}};

const RegisterOps kOps{
    {.name = "CTCLoss",
     .doc = "Minus the log probability of sparse labels, with the last class as the blank.",
     .inputs = {kLogits,
                {"labels_indices", {DType::kInt64}},
                {"labels_values", {DType::kInt32}},
                kLengths},
     .outputs = {"loss", "gradient"},
     .attrs = {&kCollapseLabels, &kPathsMergeRepeats, &kIgnoreLongLabels},
     .traits = kWidens,
     .infer = InferLoss,
     .kernel =
         [](KernelContext& context) {
           Dispatch<float, double>(context.input(0).dtype(), [&]<class T>(T) { Loss<T>(context); });
         }},
    {.name = "CTCGreedyDecoder",
     .doc = "The best class of each step, without the blanks, as a sparse tensor.",
     .inputs = {kLogits, kLengths},
     .outputs = {"decoded_indices", "decoded_values", "decoded_shape", "log_probability"},
     .attrs = {&kMergeRepeats, &kBlank},
     .traits = kWidens,
     .infer = InferDecoding,
     .kernel =
         [](KernelContext& context) {
           Dispatch<float, double>(context.input(0).dtype(),
                                   [&]<class T>(T) { DecodeGreedily<T>(context); });
         }},
};

}  // namespace
}  // namespace graphd::runtime
