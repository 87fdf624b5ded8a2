#include "runtime/ops/elementwise.h"

#include "runtime/kernels/elementwise/map.h"
#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/movement/views.h"

namespace graphd::runtime {
namespace {

void MapTo(Tensor& output, const kernels::MapLoop& loop, const Tensor* inputs,
           const KernelContext& context) {
  switch (context.num_inputs()) {
    case 1:
      return kernels::Map(loop, {inputs}, output, context.workspace());
    case 2:
      return kernels::Map(loop, {inputs, inputs + 1}, output, context.workspace());
    default:
      return kernels::Map(loop, {inputs, inputs + 1, inputs + 2}, output, context.workspace());
  }
}

// Keeps an image's layout, which spares a transposition here and another in the next convolution.
void MapChannelsLast(KernelContext& context, const kernels::MapLoop& loop) {
  const TensorType& type = context.output_type(0);
  std::array<Tensor, kernels::kMaxMapInputs> inputs;
  Tensor output;
  for (int i = 0; i < context.num_inputs(); ++i) {
    inputs[i] = kernels::ChannelsLast(kernels::BroadcastView(context.TakeInput(i), type.shape));
    if (inputs[i].exclusive() && inputs[i].dtype() == type.dtype) output = inputs[i];
  }
  if (!output) output = Tensor::Allocate(type.dtype, inputs[0].shape(), context.account());
  MapTo(output, loop, inputs.data(), context);
  context.SetOutput(0, kernels::ChannelsFirst(output));
}

}  // namespace

void MapInputs(KernelContext& context, const kernels::MapLoop& loop) {
  for (int i = 0; i < context.num_inputs(); ++i) {
    const Tensor& input = context.input(i);
    if (kernels::LiesChannelsLast(input) && input.shape() == context.output_shape(0)) {
      return MapChannelsLast(context, loop);
    }
  }
  MapTo(context.AllocateOutput(0), loop, &context.input(0), context);
}

OpDef UnaryOp(std::string_view name, std::string_view doc, TypeSet types, kernels::UnaryFn fn) {
  return {.name = name,
          .doc = doc,
          .inputs = {{"x", types, kElementwise}},
          .traits = types == kBools ? 0U : kWidens,
          .infer = LikeFirstInput,
          .kernel = [fn](KernelContext& context) {
            MapInputs(context, FindLoop(fn, context.input(0).dtype()));
          }};
}

OpDef BinaryOp(std::string_view name, std::string_view doc, TypeSet types, kernels::BinaryFn fn,
               unsigned traits) {
  const auto infer = [](InferContext& context) {
    context.AddOutput(context.dtype(0), BroadcastShape(context));
  };
  return {.name = name,
          .doc = doc,
          .inputs = {{"x", types, kElementwise}, {"y", types, kElementwise}},
          .traits = traits,
          .infer = infer,
          .kernel = [fn](KernelContext& context) {
            MapInputs(context, FindLoop(fn, context.input(0).dtype()));
          }};
}

}  // namespace graphd::runtime
