// Ops that read a tensor at given indices.

#include "runtime/kernels/movement/gather.h"

#include "runtime/graph/idioms.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/ops/indexing.h"

namespace graphd::runtime {
namespace {

void InferGather(InferContext& context) {
  context.AddOutput(context.dtype(0), GatheredShape(context.shape(0), context.shape(1),
                                                    context.integer(2), context.attr(kBatchDims)));
}

void RunGather(KernelContext& context) {
  const Tensor& params = context.input(0);
  const Tensor& indices = context.input(1);
  const int axis = NormalizeAxis(context.input(2).ToInts()[0], params.rank());
  if (indices.rank() == 0) {
    const int64_t index = indices.ToInts()[0];
    Require(index >= 0 && index < params.dim(axis), kIndexOutOfRange, "index {} is not in [0, {})",
            index, params.dim(axis));
    return context.SetOutput(0, kernels::Selected(params, axis, index));
  }
  context.SetOutput(0, GatherAlongAxis(params, indices, axis, context.attr(kBatchDims),
                                       context.output_shape(0), context.workspace()));
}

void InferGatherNd(InferContext& context) {
  ParseBadIndicesPolicy(context.attr(kBadIndicesPolicy));
  context.RequireRankAtLeast(0, 1);
  context.AddOutput(context.dtype(0), SlicesShape(context.shape(0), context.shape(1)));
}

void RunGatherNd(KernelContext& context) {
  const Tensor& params = context.input(0);
  kernels::GatherRows(params, RowsOfTuples(params.shape(), context.input(1), context), 1, 1,
                      context.AllocateOutput(0), context.workspace());
}

const RegisterOps kOps{
    {.name = "GatherV2",
     .doc = "The slices of `params` at `indices` along an axis, separately for each batch.",
     .inputs = {{"params", kValues, kStrided}, {"indices", kIndexTypes}, {"axis", kIndexTypes}},
     .attrs = {&kBatchDims},
     .infer = InferGather,
     .kernel = RunGather},
    {.name = "GatherNd",
     .doc = "The slices of `params` at the coordinates along the last axis of `indices`.",
     .inputs = {{"params", kValues}, {"indices", kIndexTypes}},
     .attrs = {&kBadIndicesPolicy},
     .infer = InferGatherNd,
     .kernel = RunGatherNd},
    {.name = "Gather",
     .doc = "GatherV2 along the first axis.",
     .inputs = {{"params", kValues}, {"indices", kIndexTypes}},
     .attrs = {&kValidateIndices},
     .expand =
         [](Expansion& gather) { return std::vector{Take(gather.input(0), gather.input(1), 0)}; }},
};

}  // namespace
}  // namespace graphd::runtime
