// Ops that choose among rows, so that the size of the result depends on the data.

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/reductions/suppress_boxes.h"
#include "runtime/kernels/reductions/unique.h"

namespace graphd::runtime {
namespace {

const Attr<bool> kSorted{"sorted", false};

constexpr TypeSet kFloat32{DType::kFloat32};

void InferUniqueRows(InferContext& context) {
  const int64_t rows = context.ShapeOfRank(0, 2)[0];
  for (const int64_t size : {kUnknownDim, rows, kUnknownDim}) {
    context.AddOutput(DType::kInt64, {size});
  }
}

void UniqueRows(KernelContext& context) {
  const Tensor& x = context.input(0);
  const DType wide = x.dtype() == DType::kBool ? DType::kInt32 : kernels::WideType(x.dtype());
  kernels::DistinctRows rows = kernels::FindDistinctRows(
      kernels::CastTo(wide, x, context.workspace()), context.attr(kSorted), context.workspace());
  context.SetOutput(0, std::move(rows.firsts));
  context.SetOutput(1, std::move(rows.kinds));
  context.SetOutput(2, std::move(rows.counts));
}

void InferSuppression(InferContext& context) {
  const Shape scores = context.ShapeOfRank(1, 3);
  const Shape expected{scores[0], scores[2], 4};
  Require(Merge(context.shape(0), expected).has_value(), kShapeMismatch,
          "'boxes' must have shape {}, got {}", expected, context.shape(0));
  for (int limit = 2; limit < context.num_inputs(); ++limit) context.ShapeOfRank(limit, 0);
  context.AddOutput(DType::kInt64, {kUnknownDim, 3});
}

void Suppress(KernelContext& context) {
  const kernels::SuppressionLimits limits{.boxes_per_class = context.input(2).ToInts().front(),
                                          .overlap = context.input(3).scalar<float>(),
                                          .score = context.input(4).scalar<float>()};
  context.SetOutput(
      0, kernels::SuppressBoxes(context.input(0), context.input(1), limits, context.workspace()));
}

const RegisterOps kOps{
    {.name = "UniqueRows",
     .doc = "Where each distinct row first occurs, which of them each row is, and their counts.",
     .inputs = {{"x", kNumbers | kBools}},
     .outputs = {"firsts", "idx", "count"},
     .attrs = {&kSorted},
     .infer = InferUniqueRows,
     .kernel = UniqueRows},
    {.name = "BatchNonMaxSuppression",
     .doc = "(batch, class, box) for each box that overlaps no better one that its class keeps.",
     .inputs = {{"boxes", kFloat32},
                {"scores", kFloat32},
                {"max_output_size", kIndexTypes},
                {"iou_threshold", kFloat32},
                {"score_threshold", kFloat32}},
     .infer = InferSuppression,
     .kernel = Suppress},
};

}  // namespace
}  // namespace graphd::runtime
