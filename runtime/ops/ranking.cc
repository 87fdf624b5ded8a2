// Ops that find where the largest or smallest elements are.

#include <limits>

#include "runtime/graph/builder.h"
#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/reductions/reduce.h"
#include "runtime/kernels/reductions/top_k.h"
#include "runtime/ops/array_rules.h"

namespace graphd::runtime {
namespace {

const Attr<DType> kOutputType{"output_type", DType::kInt64};
const Attr<DType> kIndexType{"index_type", DType::kInt32};
const Attr<bool> kSorted{"sorted", true};
const Attr<int64_t> kK{"k"};

void RequireInt32Positions(int64_t length) {
  Require(length <= std::numeric_limits<int32_t>::max(), kBadSize,
          "an axis of {} elements is too long for int32 positions", length);
}

void InferArgExtreme(InferContext& context) {
  const DType dtype = TypeAttr(context, kOutputType, kIndexTypes);
  context.RequireRankAtLeast(0, 1);
  const Shape& input = context.shape(0);
  const std::optional<int64_t> given = context.integer(1);
  if (!input.has_rank()) return context.AddOutput(dtype, input);
  if (!given) return context.AddOutput(dtype, Shape::OfRank(input.rank() - 1));
  const int axis = NormalizeAxis(*given, input.rank());
  Require(input[axis] != 0, kShapeMismatch, "axis {} of shape {} is empty", axis, input);
  if (dtype == DType::kInt32) RequireInt32Positions(input[axis]);
  context.AddOutput(dtype,
                    Concatenate(Subshape(input, 0, axis), Subshape(input, axis + 1, input.rank())));
}

void ArgExtreme(KernelContext& context, bool largest) {
  const kernels::Workspace& workspace = context.workspace();
  const Tensor& given = context.input(0);
  const Tensor input = kernels::CastTo(kernels::WideType(given.dtype()), given, workspace);
  const int axis = NormalizeAxis(context.input(1).ToInts().front(), input.rank());
  Tensor positions = Tensor::Allocate(DType::kInt64, context.output_shape(0), context.account());
  kernels::ArgExtreme(largest, input, axis, positions, workspace);
  context.SetOutput(0, kernels::CastTo(context.attr(kOutputType), positions, workspace));
}

OpDef ArgExtremeOp(std::string_view name, std::string_view doc, bool largest) {
  return {.name = name,
          .doc = doc,
          .inputs = {{"input", kNumbers | kBools}, {"dimension", kIndexTypes}},
          .attrs = {&kOutputType},
          .infer = InferArgExtreme,
          .kernel = [largest](KernelContext& context) { ArgExtreme(context, largest); }};
}

void InferTopK(InferContext& context) {
  context.RequireRankAtLeast(0, 1);
  const std::optional<int64_t> k = context.integer(1);
  Require(!k || *k >= 0, kBadValue, "k must not be negative, got {}", k.value_or(0));
  Shape shape = context.shape(0);
  if (shape.has_rank()) {
    int64_t& length = shape[shape.rank() - 1];
    Require(!k || length == kUnknownDim || *k <= length, kBadValue,
            "k must be at most the last dimension, {}, got {}", length, k.value_or(0));
    RequireInt32Positions(length);
    length = k.value_or(kUnknownDim);
  }
  context.AddOutput(context.dtype(0), shape);
  context.AddOutput(TypeAttr(context, kIndexType, kIndexTypes), shape);
}

void TopK(KernelContext& context) {
  Tensor positions = Tensor::Allocate(DType::kInt32, context.output_shape(1), context.account());
  kernels::TopK(context.input(0), context.AllocateOutput(0), positions, context.workspace());
  context.SetOutput(1, kernels::CastTo(context.attr(kIndexType), positions, context.workspace()));
}

std::vector<Value> ExpandTopK(Expansion& expansion) {
  Builder& builder = expansion.builder();
  return builder.MultiOp("TopKV2", {expansion.input(0), builder.Int(expansion.attr(kK))});
}

const RegisterOps kOps{
    ArgExtremeOp("ArgMax", "The position of the first largest element, passing over NaN.", true),
    ArgExtremeOp("ArgMin", "The position of the first smallest element, passing over NaN.", false),
    {.name = "TopKV2",
     .doc = "The k largest along the last axis, always sorted: NaN first, equals by position.",
     .inputs = {{"input", kNumbers, kT}, {"k", kIndexTypes}},
     .outputs = {"values", "indices"},
     .attrs = {&kSorted, &kIndexType},
     .traits = kWidens,
     .infer = InferTopK,
     .kernel = TopK},
    {.name = "TopK",
     .doc = "TopKV2, with k as an attribute.",
     .inputs = {{"input", kNumbers}},
     .outputs = {"values", "indices"},
     .attrs = {&kK, &kSorted},
     .expand = ExpandTopK},
};

}  // namespace
}  // namespace graphd::runtime
