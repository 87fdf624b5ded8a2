// TensorFlow's forms of non-maximum suppression, for one list of boxes.

#include <limits>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/reductions/suppress_boxes.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/nn/checks.h"

namespace graphd::runtime {
namespace {

enum Input { kBoxes, kScores, kLimit, kOverlap, kLeastScore };

const Attr<bool> kPadded{"pad_to_max_output_size", false};

void InferSuppression(InferContext& context, bool padded) {
  RequireInputShape(context, kBoxes, "boxes", {VectorLength(context, kScores), 4});
  for (int input = kLimit; input < context.num_inputs(); ++input) context.ShapeOfRank(input, 0);
  const std::optional<int64_t> limit = context.integer(kLimit);
  Require(limit.value_or(0) >= 0, kBadValue, "'max_output_size' cannot be negative");
  context.AddOutput(DType::kInt32, {padded && limit ? *limit : kUnknownDim});
}

// Returns how many boxes are kept.
int32_t Suppress(KernelContext& context, bool padded) {
  const auto floats = [&](Input input) {
    return kernels::CastTo(DType::kFloat32, context.input(input), context.workspace());
  };
  const kernels::SuppressionLimits limits{
      .boxes_per_class = context.input(kLimit).scalar<int32_t>(),
      .overlap = floats(kOverlap).scalar<float>(),
      .score = context.num_inputs() > kLeastScore ? floats(kLeastScore).scalar<float>()
                                                  : std::numeric_limits<float>::lowest()};
  Require(limits.overlap >= 0 && limits.overlap <= 1, kBadValue,
          "iou_threshold must be in [0, 1], got {}", limits.overlap);
  const int64_t count = context.input(kScores).size();
  const Tensor kept =
      SuppressBoxes(floats(kBoxes).Reshaped({1, count, 4}), floats(kScores).Reshaped({1, 1, count}),
                    limits, context.workspace());
  Tensor& output = context.AllocateOutput(0, {padded ? limits.boxes_per_class : kept.dim(0)});
  for (int64_t i = 0; i < output.size(); ++i) {
    output.mutable_data<int32_t>()[i] =
        i < kept.dim(0) ? static_cast<int32_t>(kept.data<int64_t>()[3 * i + 2]) : 0;
  }
  return static_cast<int32_t>(kept.dim(0));
}

OpDef SuppressionOp(std::string_view name, std::string_view doc, int version) {
  OpDef op{.name = name,
           .doc = doc,
           .inputs = {{"boxes", kFloats, kT},
                      {"scores", kFloats, kT},
                      {"max_output_size", {DType::kInt32}},
                      {"iou_threshold", kFloats}},
           .outputs = {"selected_indices"},
           .infer = [](InferContext& context) { InferSuppression(context, false); },
           .kernel = [](KernelContext& context) { Suppress(context, false); }};
  if (version >= 3) op.inputs.push_back({"score_threshold", kFloats});
  if (version < 4) return op;
  op.outputs.emplace_back("valid_outputs");
  op.attrs = {&kPadded};
  op.infer = [](InferContext& context) {
    InferSuppression(context, context.attr(kPadded));
    context.AddOutput(DType::kInt32, Shape());
  };
  op.kernel = [](KernelContext& context) {
    context.SetOutput(1,
                      Tensor::Scalar(Suppress(context, context.attr(kPadded)), context.account()));
  };
  return op;
}

const RegisterOps kOps{
    SuppressionOp("NonMaxSuppressionV2", "The boxes that overlap no better one kept, best first.",
                  2),
    SuppressionOp("NonMaxSuppressionV3", "NonMaxSuppressionV2 of the boxes above a score.", 3),
    SuppressionOp("NonMaxSuppressionV4", "NonMaxSuppressionV3, padded if asked, and its count.", 4),
};

}  // namespace
}  // namespace graphd::runtime
