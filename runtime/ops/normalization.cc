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

void InferNorm(InferContext& context) {
  context.RequireRankAtLeast(0, 1);
  Shape shape = context.shape(0);
  for (int i = 1; i < context.num_inputs(); ++i) shape = Broadcast(shape, context.shape(i));
  context.AddOutput(context.dtype(0), std::move(shape));
}

void LayerNorm(KernelContext& context) {
  kernels::LayerNorm(context.input(0), context.input(1), context.input(2), context.attr(kEpsilon),
                     context.AllocateOutput(0), context.workspace());
}

void RmsNorm(KernelContext& context) {
  kernels::RmsNorm(context.input(0), context.input(1), context.attr(kEpsilon),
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
     .infer = InferNorm,
     .kernel = LayerNorm},
    {.name = "RmsNorm",
     .doc = "x / sqrt(mean(x^2) + epsilon) * scale, along the last axis.",
     .inputs = {{"x", kFloats, kT | kOverwrite}, {"scale", kFloats, kT}},
     .attrs = {&kEpsilon},
     .traits = kWidens,
     .infer = InferNorm,
     .kernel = RmsNorm},
};

}  // namespace
}  // namespace graphd::runtime
