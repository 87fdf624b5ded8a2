#include "runtime/ops/elementwise.h"

#include "runtime/kernels/elementwise/map.h"

namespace graphd::runtime {

void MapInputs(KernelContext& context, const kernels::MapLoop& loop) {
  Tensor& output = context.AllocateOutput(0);
  const auto input = [&](int index) { return &context.input(index); };
  switch (context.num_inputs()) {
    case 1:
      return kernels::Map(loop, {input(0)}, output, context.workspace());
    case 2:
      return kernels::Map(loop, {input(0), input(1)}, output, context.workspace());
    default:
      return kernels::Map(loop, {input(0), input(1), input(2)}, output, context.workspace());
  }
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
