// A gather with an index for each element, which TensorFlow lacks.

#include "runtime/kernels/movement/take_along_axis.h"

#include "runtime/graph/kernel_context.h"

namespace graphd::runtime {
namespace {

const Attr<int64_t> kAxis{"axis"};

void InferTakeAlongAxis(InferContext& context) {
  const Shape& params = context.shape(0);
  if (!params.has_rank()) return context.AddOutput(context.dtype(0), context.shape(1));
  const Shape indices = context.ShapeOfRank(1, params.rank());
  const int indexed = NormalizeAxis(context.attr(kAxis), params.rank());
  for (int axis = 0; axis < params.rank(); ++axis) {
    Require(axis == indexed || params[axis] == kUnknownDim || indices[axis] <= params[axis],
            kShapeMismatch, "indices of shape {} exceed params of shape {} on axis {}", indices,
            params, axis);
  }
  context.AddOutput(context.dtype(0), indices);
}

void RunTakeAlongAxis(KernelContext& context) {
  const Tensor& params = context.input(0);
  kernels::TakeAlongAxis(params, context.input(1),
                         NormalizeAxis(context.attr(kAxis), params.rank()),
                         context.AllocateOutput(0), context.workspace());
}

const RegisterOps kOps{
    {.name = "TakeAlongAxis",
     .doc = "For each of `indices`, the element at its own position but with that index on `axis`.",
     .inputs = {{"params", kValues, kStrided}, {"indices", kIndexTypes, kStrided}},
     .attrs = {&kAxis},
     .infer = InferTakeAlongAxis,
     .kernel = RunTakeAlongAxis},
};

}  // namespace
}  // namespace graphd::runtime
