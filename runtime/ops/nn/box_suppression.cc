// TensorFlow's forms of non-maximum suppression, for one list of boxes.

#include <limits>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/kernels/reductions/suppress_boxes.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/nn/checks.h"

namespace graphd::runtime {
namespace {

enum Input { kBoxes, kScores, kLimit, kOverlap, kLeastScore, kSigma };

const Attr<bool> kPadded{"pad_to_max_output_size", false};

void InferSuppression(int version, InferContext& context) {
  RequireInputShape(context, kBoxes, "boxes", {VectorLength(context, kScores), 4});
  for (int input = kLimit; input < context.num_inputs(); ++input) context.ShapeOfRank(input, 0);
  const std::optional<int64_t> limit = context.integer(kLimit);
  Require(limit.value_or(0) >= 0, kBadValue, "'max_output_size' cannot be negative");
  const Shape shape{version >= 4 && context.attr(kPadded) && limit ? *limit : kUnknownDim};
  context.AddOutput(DType::kInt32, shape);
  if (version >= 5) context.AddOutput(context.dtype(kScores), shape);
  if (version >= 4) context.AddOutput(DType::kInt32, Shape());
}

void Suppress(int version, KernelContext& context) {
  const kernels::Workspace& workspace = context.workspace();
  const auto floats = [&](Input input) {
    return kernels::CastTo(DType::kFloat32, context.input(input), workspace);
  };
  const kernels::SuppressionLimits limits{
      .boxes_per_class = context.input(kLimit).scalar<int32_t>(),
      .overlap = floats(kOverlap).scalar<float>(),
      .score = version >= 3 ? floats(kLeastScore).scalar<float>()
                            : std::numeric_limits<float>::lowest()};
  const float sigma = version >= 5 ? floats(kSigma).scalar<float>() : 0;
  Require(limits.overlap >= 0 && limits.overlap <= 1, kBadValue,
          "iou_threshold must be in [0, 1], got {}", limits.overlap);
  Require(sigma >= 0, kBadValue, "soft_nms_sigma cannot be {}", sigma);
  const int64_t count = context.input(kScores).size();
  const Tensor boxes = floats(kBoxes).Reshaped({1, count, 4});
  Tensor scores = kernels::Clone(floats(kScores), workspace).Reshaped({1, 1, count});
  const Tensor kept = sigma > 0 ? SuppressBoxesSoftly(boxes, scores, limits, sigma, workspace)
                                : SuppressBoxes(boxes, scores, limits, workspace);
  const Shape shape{version >= 4 && context.attr(kPadded) ? limits.boxes_per_class : kept.dim(0)};
  Tensor indices = kernels::Zeros(DType::kInt32, shape, context.workspace());
  Tensor kept_scores = kernels::Zeros(DType::kFloat32, shape, context.workspace());
  for (int64_t i = 0; i < kept.dim(0); ++i) {
    const int64_t box = kept.data<int64_t>()[3 * i + 2];
    indices.mutable_data<int32_t>()[i] = static_cast<int32_t>(box);
    kept_scores.mutable_data<float>()[i] = scores.data<float>()[box];
  }
  context.SetOutput(0, std::move(indices));
  if (version >= 5) {
    context.SetOutput(1, kernels::CastTo(context.output_type(1).dtype, kept_scores, workspace));
  }
  if (version >= 4) {
    context.SetOutput(context.num_outputs() - 1,
                      Tensor::Scalar(static_cast<int32_t>(kept.dim(0)), context.account()));
  }
}

OpDef SuppressionOp(std::string_view name, std::string_view doc, int version) {
  OpDef op{.name = name,
           .doc = doc,
           .inputs = {{"boxes", kFloats, kT},
                      {"scores", kFloats, kT},
                      {"max_output_size", {DType::kInt32}},
                      {"iou_threshold", kFloats}},
           .outputs = {"selected_indices"},
           .infer = [version](InferContext& context) { InferSuppression(version, context); },
           .kernel = [version](KernelContext& context) { Suppress(version, context); }};
  if (version >= 3) op.inputs.push_back({"score_threshold", kFloats});
  if (version >= 5) {
    op.inputs.push_back({"soft_nms_sigma", kFloats});
    op.outputs.emplace_back("selected_scores");
  }
  if (version >= 4) {
    op.outputs.emplace_back("valid_outputs");
    op.attrs = {&kPadded};
  }
  return op;
}

const RegisterOps kOps{
    SuppressionOp("NonMaxSuppressionV2", "The boxes that overlap no better one kept, best first.",
                  2),
    SuppressionOp("NonMaxSuppressionV3", "NonMaxSuppressionV2 of the boxes above a score.", 3),
    SuppressionOp("NonMaxSuppressionV4", "NonMaxSuppressionV3, padded if asked, and its count.", 4),
    SuppressionOp("NonMaxSuppressionV5",
                  "NonMaxSuppressionV4; with a sigma, overlaps only lower scores.", 5),
};

}  // namespace
}  // namespace graphd::runtime
