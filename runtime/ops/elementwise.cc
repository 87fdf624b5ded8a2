#include "runtime/ops/elementwise.h"

#include "runtime/kernels/elementwise/map.h"
#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/movement/views.h"

namespace graphd::runtime {
namespace {

bool CanFail(kernels::BinaryFn fn, DType dtype) {
  return fn >= kernels::BinaryFn::kDiv && fn <= kernels::BinaryFn::kPow && !kFloats.contains(dtype);
}

// Keeps an image's layout, which spares a transposition here and another in the next convolution.
void MapChannelsLast(KernelContext& context, Mapper map) {
  const TensorType& type = context.output_type(0);
  const Shape pixels = kernels::ChannelsLast(type.shape);
  const Shape ones(Dims(type.shape.rank(), 1));
  absl::InlinedVector<Tensor, kernels::kMaxMapInputs> inputs;
  Tensor output;
  for (int i = 0; i < context.num_inputs(); ++i) {
    const Shape ranked = Broadcast(context.input(i).shape(), ones);
    inputs.push_back(kernels::ChannelsLast(kernels::BroadcastView(context.TakeInput(i), ranked)));
    const Tensor& input = inputs.back();
    if (input.exclusive() && input.dtype() == type.dtype && input.shape() == pixels) output = input;
  }
  if (!output) output = Tensor::Allocate(type.dtype, pixels, context.account());
  map(inputs, output);
  context.SetOutput(0, kernels::ChannelsFirst(output));
}

}  // namespace

void MapInputs(KernelContext& context, Mapper map) {
  // The other way drops the inputs, which strings would still point into.
  const bool is_plain = context.output_type(0).dtype != DType::kString;
  for (const Tensor& input : context.inputs()) {
    if (is_plain && kernels::LiesChannelsLast(input) && input.shape() == context.output_shape(0)) {
      return MapChannelsLast(context, map);
    }
  }
  map(context.inputs(), context.AllocateOutput(0));
}

void MapInputs(KernelContext& context, const kernels::MapLoop& loop) {
  MapInputs(context, [&](std::span<const Tensor> inputs, Tensor& output) {
    std::array<const Tensor*, kernels::kMaxMapInputs> operands{};
    for (size_t i = 0; i < inputs.size(); ++i) operands[i] = &inputs[i];
    kernels::Map(loop, {operands.data(), inputs.size()}, output, context.workspace());
  });
}

void ApplyLoop(KernelContext& context) {
  MapInputs(context, context.node().op->loop(context.node()));
}

OpDef UnaryOp(std::string_view name, std::string_view doc, TypeSet types, kernels::UnaryFn fn,
              unsigned traits) {
  return {.name = name,
          .doc = doc,
          .inputs = {{"x", types, kElementwise}},
          .traits = traits,
          .infer = LikeFirstInput,
          .kernel = ApplyLoop,
          .loop = [fn](const Node& node) { return FindLoop(fn, node.InputType(0)); }};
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
          .kernel =
              [fn](KernelContext& context) {
                MapInputs(context, FindLoop(fn, context.input(0).dtype()));
              },
          .loop =
              [fn](const Node& node) {
                const DType dtype = node.InputType(0);
                return CanFail(fn, dtype) ? kernels::MapLoop() : FindLoop(fn, dtype);
              },
          .scalar_loop = [fn](const Node& node) { return FindLoop(fn, node.InputType(0)); }};
}

}  // namespace graphd::runtime
