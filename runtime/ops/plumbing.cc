// Ops that bring values into a graph or pass them on unchanged.

#include "runtime/graph/builder.h"
#include "runtime/graph/kernel_context.h"

namespace graphd::runtime {
namespace {

const Attr<Shape> kRequiredShape{"shape"};

void Forward(KernelContext& context) { context.SetOutput(0, context.TakeInput(0)); }

void InferConst(InferContext& context) {
  const Tensor& value = context.attr(kValueAttr);
  context.AddOutput(value.dtype(), value.shape());
}

void InferPlaceholder(InferContext& context) {
  const DType dtype = context.attr(kDTypeAttr);
  context.AddOutput(dtype, dtype == DType::kResource ? Shape() : context.attr(kShapeAttr));
}

Shape ShapeInAgreement(InferContext& context, const Shape& expected) {
  const std::optional<Shape> merged = Merge(context.shape(0), expected);
  Require(merged.has_value(), kShapeMismatch, "expected shape {}, got {}", expected,
          context.shape(0));
  return *merged;
}

void InferEnsureShape(InferContext& context) {
  context.AddOutput(context.dtype(0), ShapeInAgreement(context, context.attr(kRequiredShape)));
}

void InferPlaceholderWithDefault(InferContext& context) {
  ShapeInAgreement(context, context.attr(kShapeAttr));
  context.AddOutput(context.dtype(0), context.attr(kShapeAttr));
}

const RegisterOps kOps{
    {.name = "Const",
     .doc = "A constant tensor.",
     .attrs = {&kValueAttr},
     .infer = InferConst,
     .kernel = [](KernelContext& context) { context.SetOutput(0, context.attr(kValueAttr)); }},
    {.name = "Placeholder",
     .doc = "A tensor that a run must feed.",
     .attrs = {&kDTypeAttr, &kShapeAttr},
     .infer = InferPlaceholder},
    {.name = "PlaceholderWithDefault",
     .doc = "A tensor that a run may feed, and that is otherwise `input`.",
     .inputs = {{"input", kValues, kStrided}},
     .attrs = {&kShapeAttr},
     .infer = InferPlaceholderWithDefault,
     .kernel = Forward},
    {.name = "Identity",
     .doc = "The input itself, without a copy.",
     .inputs = {{"input", kAnyType, kStrided}},
     .infer = LikeFirstInput,
     .kernel = Forward},
    {.name = "StopGradient",
     .doc = "The input itself.",
     .inputs = {{"input", kAnyType}},
     .expand = [](Expansion& expansion) { return std::vector{expansion.input(0)}; }},
    {.name = "EnsureShape",
     .doc = "The input itself, which must have the given shape.",
     .inputs = {{"input", kValues, kStrided}},
     .attrs = {&kRequiredShape},
     .infer = InferEnsureShape,
     .kernel = Forward},
    {.name = "NoOp",
     .doc = "Does nothing; as a target it runs its control inputs.",
     .outputs = {},
     .infer = [](InferContext&) {},
     .kernel = [](KernelContext&) {}},
};

}  // namespace
}  // namespace graphd::runtime
