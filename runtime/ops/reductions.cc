// Ops that combine the elements along axes.

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/reductions/reduce.h"
#include "runtime/ops/reduction_rules.h"

namespace graphd::runtime {
namespace {

using kernels::AxisSet;
using kernels::Reduction;

const Attr<bool> kKeepDims{"keep_dims", false};
const Attr<bool> kExclusive{"exclusive", false};
const Attr<bool> kReverse{"reverse", false};

void InferReduction(InferContext& context) {
  const Shape& input = context.shape(0);
  const bool keep_dims = context.attr(kKeepDims);
  const int64_t count = context.shape(1).num_elements();
  Shape shape = Shape::UnknownRank();
  if (const std::optional<Dims> axes = context.ints(1); axes && input.has_rank()) {
    shape = ReducedShape(input, ToAxisSet(*axes, input.rank()), keep_dims);
  } else if (input.has_rank() && keep_dims) {
    shape = Shape::OfRank(input.rank());
  } else if (input.has_rank() && count != kUnknownDim && count <= input.rank()) {
    shape = Shape::OfRank(input.rank() - count);
  }
  context.AddOutput(context.dtype(0), std::move(shape));
}

void Reduce(Reduction reduction, KernelContext& context) {
  const Shape& input = context.input(0).shape();
  const kernels::Workspace& workspace = context.workspace();
  const auto reduce = [&](std::span<const Tensor> x, const Shape&, AxisSet axes,
                          const Shape& shape) {
    return kernels::Reduce(reduction, kernels::Dense(x[0], workspace), axes, shape, workspace);
  };
  context.SetOutput(0, ReduceAsTheyLie(context.inputs().first(1), input,
                                       ToAxisSet(context.input(1).ToInts(), input.rank()),
                                       context.output_shape(0), reduce, workspace));
}

// These widen by themselves, since the largest of no numbers depends on the narrow type.
OpDef ReductionOp(std::string_view name, std::string_view doc, Reduction reduction,
                  TypeSet types = kNumbers) {
  return {.name = name,
          .doc = doc,
          .inputs = {{"input", types, kStrided}, {"reduction_indices", kIndexTypes}},
          .attrs = {&kKeepDims},
          .infer = InferReduction,
          .kernel = [reduction](KernelContext& context) { Reduce(reduction, context); }};
}

void InferCumsum(InferContext& context) {
  const std::optional<int64_t> axis = context.integer(1);
  if (axis && context.shape(0).has_rank()) NormalizeAxis(*axis, context.shape(0).rank());
  LikeFirstInput(context);
}

OpDef RunningOp(std::string_view name, std::string_view doc, TypeSet types,
                decltype(&kernels::Cumsum) run) {
  return {.name = name,
          .doc = doc,
          .inputs = {{"x", types, kT}, {"axis", kIndexTypes}},
          .attrs = {&kExclusive, &kReverse},
          .traits = kWidens,
          .infer = InferCumsum,
          .kernel = [run](KernelContext& context) {
            const Tensor& x = context.input(0);
            run(x, NormalizeAxis(context.input(1).ToInts().front(), x.rank()),
                {.exclusive = context.attr(kExclusive), .reverse = context.attr(kReverse)},
                context.AllocateOutput(0), context.workspace());
          }};
}

const RegisterOps kOps{
    ReductionOp("Sum", "The sum along some axes.", Reduction::kSum),
    ReductionOp("Mean", "The mean along some axes; for integers, cut toward zero.",
                Reduction::kMean),
    ReductionOp("Prod", "The product along some axes.", Reduction::kProd),
    ReductionOp("Max", "The largest element along some axes, or NaN if one is.", Reduction::kMax),
    ReductionOp("Min", "The smallest element along some axes, or NaN if one is.", Reduction::kMin),
    ReductionOp("All", "Whether all elements along some axes are true.", Reduction::kAll, kBools),
    ReductionOp("Any", "Whether any element along some axes is true.", Reduction::kAny, kBools),
    RunningOp("Cumsum", "The running sums along an axis.", kNumbers, kernels::Cumsum),
    RunningOp("Cumprod", "The running products along an axis.", kNumbers, kernels::Cumprod),
    RunningOp("CumulativeLogsumexp", "The logarithms of the running sums of exp(x) along an axis.",
              kFloats, kernels::CumulativeLogSumExp),
};

}  // namespace
}  // namespace graphd::runtime
