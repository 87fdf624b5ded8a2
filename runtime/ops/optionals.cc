// Ops on optionals, which carry a value out of a branch that may not be taken.

#include "runtime/graph/kernel_context.h"
#include "runtime/ops/optional.h"

namespace graphd::runtime {
namespace {

constexpr Arg kOptional{"optional", kResources};

const Tensor& ValueIn(const KernelContext& context) {
  return ResourceIn<Optional>(context.input(0), "an optional").value();
}

void InferOptional(InferContext& context) { context.AddOutput(DType::kResource, {}); }

void InferValue(InferContext& context) {
  Require(context.num_inputs() <= 2, kBadRequest, "there is one fallback at most");
  const DType dtype = context.attr(kDTypeAttr);
  context.AddOutput(dtype, dtype == DType::kResource ? Shape() : context.attr(kShapeAttr));
}

void GetValue(KernelContext& context) {
  Require(ValueIn(context) || context.num_inputs() > 1, kBadValue,
          "there is no value: its branch was not taken");
  const Tensor& value = ValueIn(context) ? ValueIn(context) : context.input(1);
  context.output_type(0).Check(value, "the value of", context.node_name());
  context.SetOutput(0, value);
}

void InferEither(InferContext& context) {
  context.ShapeOfRank(0, 0);
  InferOptional(context);
}

const RegisterOps kOps{
    {.name = "OptionalFromValue",
     .doc = "An optional that holds a tensor.",
     .inputs = {{"value", kAnyType, kStrided}},
     .infer = InferOptional,
     .kernel =
         [](KernelContext& context) {
           context.SetOutput(0, Optional::Of(context.TakeInput(0), context.account()));
         }},
    {.name = "OptionalNone",
     .doc = "An optional that holds nothing.",
     .infer = InferOptional,
     .kernel =
         [](KernelContext& context) { context.SetOutput(0, Optional::Of({}, context.account())); }},
    {.name = "OptionalHasValue",
     .doc = "Whether an optional holds a tensor.",
     .inputs = {kOptional},
     .infer = [](InferContext& context) { context.AddOutput(DType::kBool, {}); },
     .kernel =
         [](KernelContext& context) {
           *context.AllocateOutput(0).mutable_data<bool>() = static_cast<bool>(ValueIn(context));
         }},
    {.name = "OptionalGetValue",
     .doc = "The tensor that an optional holds. If it holds none: the fallback, if there is one.",
     .inputs = {kOptional, {"fallback", kAnyType, kList | kStrided}},
     .attrs = {&kDTypeAttr, &kShapeAttr},
     .infer = InferValue,
     .kernel = GetValue},
    {.name = "_Either",
     .doc = "One of two resources.",
     .inputs = {{"condition", kBools}, {"then", kResources}, {"otherwise", kResources}},
     .infer = InferEither,
     .kernel =
         [](KernelContext& context) {
           context.SetOutput(0, context.TakeInput(context.input(0).scalar<bool>() ? 1 : 2));
         }},
};

}  // namespace
}  // namespace graphd::runtime
