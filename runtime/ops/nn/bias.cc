// The relatives of BiasAdd.

#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/reductions/reduce.h"
#include "runtime/ops/nn/image_layout.h"

namespace graphd::runtime {
namespace {

template <class Context>
bool HasChannelsLast(const Context& context) {
  return ImageLayout(context, kImageFormat).channel_axis() != 1;
}

void InferGradient(InferContext& context) {
  context.RequireRankAtLeast(0, 2);
  const Shape& shape = context.shape(0);
  const int axis = HasChannelsLast(context) ? shape.rank() - 1 : 1;
  context.AddOutput(context.dtype(0), {shape.has_rank() ? shape[axis] : kUnknownDim});
}

void Gradient(KernelContext& context) {
  Tensor gradient = context.input(0);
  int axis = gradient.rank() - 1;
  if (!HasChannelsLast(context)) {
    if (kernels::LiesChannelsLast(gradient)) {
      gradient = kernels::ChannelsLast(gradient);
    } else {
      axis = 1;
    }
  }
  kernels::AxisSet others;
  for (int i = 0; i < gradient.rank(); ++i) others[i] = i != axis;
  context.SetOutput(
      0, Reduce(kernels::Reduction::kSum, kernels::Dense(gradient, context.workspace()), others,
                context.output_shape(0), context.workspace()));
}

const RegisterOps kOps{
    {.name = "BiasAddV1",
     .doc = "BiasAdd along the last axis.",
     .inputs = {{"value", kNumbers, kT}, {"bias", kNumbers, kT}},
     .expand =
         [](Expansion& add) {
           return add.builder().MultiOp("BiasAdd", {add.input(0), add.input(1)});
         }},
    {.name = "BiasAddGrad",
     .doc = "The sum along every axis but that of the channels.",
     .inputs = {{"out_backprop", kNumbers, kT | kStrided}},
     .attrs = {&kImageFormat},
     .infer = InferGradient,
     .kernel = Gradient},
};

}  // namespace
}  // namespace graphd::runtime
