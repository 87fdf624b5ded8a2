// The ops with which a plan is split among remote workers.

#include "runtime/graph/kernel_context.h"
#include "runtime/graph/segment.h"

namespace graphd::runtime {
namespace {

void InferSegment(InferContext& context) {
  for (const Endpoint result : context.attr(kFunctionAttr)->results)
    context.AddOutput(result.type());
}

void InferHolding(InferContext& context) {
  const TensorType held{context.attr(kDTypeAttr), context.attr(kShapeAttr)};
  held.shape.Validate();
  context.AddOutput({DType::kResource, {}, std::make_shared<TensorType>(held)});
}

const RegisterOps kOps{
    // It has no kernel, since the executor hands it to its worker.
    {.name = "_Segment",
     .doc = "The results of function `f`, as a remote worker computes them.",
     .inputs = {{"arguments", kAnyType, kList | kStrided}},
     .outputs = {"results..."},
     .attrs = {&kFunctionAttr, &kSegmentPassesOff, &kSegmentWave},
     .infer = InferSegment},
    {.name = "_Holding",
     .doc = "The resource itself, with the type of what it holds, which a parameter cannot state.",
     .inputs = {{"resource", TypeSet{DType::kResource}}},
     .attrs = {&kDTypeAttr, &kShapeAttr},
     .infer = InferHolding,
     .kernel = [](KernelContext& context) { context.SetOutput(0, context.TakeInput(0)); }},
};

}  // namespace
}  // namespace graphd::runtime
