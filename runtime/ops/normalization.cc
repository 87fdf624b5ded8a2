// Ops that rescale each row along the last axis.

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/reductions/normalize.h"

namespace graphd::runtime {
namespace {

const Attr<double> kEpsilon{"epsilon", 1e-5};

void InferSoftmax(InferContext& context) {
  context.RequireRankAtLeast(0, 1);
  LikeFirstInput(context);
}

OpDef SoftmaxOp(std::string_view name, std::string_view doc, decltype(kernels::Softmax)* softmax) {
  return {.name = name,
          .doc = doc,
          .inputs = {{"logits", kFloats, kT | kOverwrite}},
          .traits = kWidens,
          .infer = InferSoftmax,
          .kernel = [softmax](KernelContext& context) {
            softmax(context.input(0), context.AllocateOutput(0), context.workspace());
          }};
}

void InferLayerNorm(InferContext& context) {
  context.RequireRankAtLeast(0, 1);
  const Shape scaled = Broadcast(context.shape(0), context.shape(1));
  context.AddOutput(context.dtype(0), Broadcast(scaled, context.shape(2)));
}

void LayerNorm(KernelContext& context) {
  kernels::LayerNorm(context.input(0), context.input(1), context.input(2), context.attr(kEpsilon),
                     context.AllocateOutput(0), context.workspace());
}

const RegisterOps kOps{
    SoftmaxOp("Softmax", "exp(x) / sum(exp(x)) along the last axis.", kernels::Softmax),
    SoftmaxOp("LogSoftmax", "x - log(sum(exp(x))) along the last axis.", kernels::LogSoftmax),
    {.name = "LayerNorm",
     .doc = "(x - mean) / sqrt(variance + epsilon) * scale + offset, along the last axis.",
     .inputs = {{"x", kFloats, kT | kOverwrite}, {"scale", kFloats, kT}, {"offset", kFloats, kT}},
     .attrs = {&kEpsilon},
     .traits = kWidens,
     .infer = InferLayerNorm,
     .kernel = LayerNorm},
};

}  // namespace
}  // namespace graphd::runtime
