// The error function's relatives, and those of the gamma function.

#include "runtime/kernels/elementwise/special_loops.h"
#include "runtime/ops/elementwise.h"

namespace graphd::runtime {
namespace {

using enum kernels::SpecialFn;

void InferBroadcast(InferContext& context) {
  Shape shape;
  for (int i = 0; i < context.num_inputs(); ++i) shape = Broadcast(shape, context.shape(i));
  context.AddOutput(context.dtype(0), shape);
}

OpDef SpecialOp(std::string_view name, std::string_view doc, kernels::SpecialFn fn) {
  return {.name = name,
          .doc = doc,
          .inputs = {{"x", kFloats, kElementwise}},
          .traits = kWidens,
          .infer = LikeFirstInput,
          .kernel = ApplyLoop,
          .loop = [fn](const Node& node) { return FindLoop(fn, node.InputType(0)); }};
}

OpDef SpecialOp(std::string_view name, std::string_view doc, kernels::SpecialFn fn,
                std::initializer_list<std::string_view> names) {
  std::vector<Arg> inputs;
  for (const std::string_view input : names) inputs.push_back({input, kFloats, kElementwise});
  return {.name = name,
          .doc = doc,
          .inputs = inputs,
          .traits = kWidens,
          .infer = InferBroadcast,
          .kernel = [fn](KernelContext& context) {
            MapInputs(context, FindLoop(fn, context.input(0).dtype()));
          }};
}

const RegisterOps kOps{
    SpecialOp("Erfc", "1 - erf(x), accurate for a large x.", kErfc),
    SpecialOp("Erfinv", "The inverse of Erf.", kErfinv),
    SpecialOp("Ndtri", "The quantile of the standard normal distribution.", kNdtri),
    SpecialOp("Lgamma", "log |gamma(x)|.", kLgamma),
    SpecialOp("Digamma", "The derivative of Lgamma.", kDigamma),
    SpecialOp("Polygamma", "Derivative number `a` of Digamma, at x.", kPolygamma, {"a", "x"}),
    SpecialOp("Zeta", "Hurwitz's zeta function: the sum of (q + n) ^ -x over all n from 0.", kZeta,
              {"x", "q"}),
    SpecialOp("Igamma", "The lower regularised incomplete gamma function.", kIgamma, {"a", "x"}),
    SpecialOp("Igammac", "1 - Igamma.", kIgammac, {"a", "x"}),
    SpecialOp("IgammaGradA", "The derivative of Igamma by `a`.", kIgammaGradA, {"a", "x"}),
    SpecialOp("RandomGammaGrad", "The derivative of a sample of RandomGamma by `alpha`.",
              kRandomGammaGrad, {"alpha", "sample"}),
    SpecialOp("Betainc", "The regularised incomplete beta function.", kBetainc, {"a", "b", "x"}),
};

}  // namespace
}  // namespace graphd::runtime
