// Ops that read or write what a subscript names.

#include "runtime/graph/variable.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/subscript.h"
#include "runtime/ops/variable_rules.h"

namespace graphd::runtime {
namespace {

void InferSlice(InferContext& context) {
  context.AddOutput(context.dtype(0), SubscriptedShape(context, context.shape(0)));
}

void RunSlice(KernelContext& context) {
  context.SetOutput(0, Subscripted(context, context.input(0)));
}

void InferGradient(InferContext& context) {
  const Shape shape = SpelledShape(context, 0);
  const Shape window = SubscriptedShape(context, shape);
  Require(Merge(window, context.shape(4)).has_value(), kShapeMismatch,
          "'dy' must have shape {}, got {}", window, context.shape(4));
  context.AddOutput(context.dtype(4), shape);
}

void RunGradient(KernelContext& context) {
  Tensor& output = context.AllocateOutput(0);
  Tensor window = Subscripted(context, output);
  if (window.size() < output.size()) {
    kernels::Fill(Tensor::Zeros(output.dtype(), {}, context.account()), output,
                  context.workspace());
  }
  kernels::Copy(context.input(4), window, context.workspace());
}

// Writes the node's last input to the window of `target`. Surplus leading axes of size 1 are
// dropped, as in NumPy.
void Overwrite(const KernelContext& context, Tensor& target, const kernels::Workspace& workspace) {
  Tensor window = Subscripted(context, target);
  Tensor value = context.input(4);
  while (value.rank() > window.rank() && value.dim(0) == 1) value = kernels::Selected(value, 0, 0);
  Require(Broadcast(value.shape(), window.shape()) == window.shape(), kShapeMismatch,
          "a value of shape {} does not fit a slice of shape {}", value.shape(), window.shape());
  kernels::Copy(kernels::BroadcastView(value, window.shape()), window, workspace);
}

void InferUpdate(InferContext& context) {
  Require(context.dtype(4) == context.dtype(0), kTypeMismatch, "'value' must be of type {}, got {}",
          context.dtype(0), context.dtype(4));
  SubscriptedShape(context, context.shape(0));
  LikeFirstInput(context);
}

void RunUpdate(KernelContext& context) {
  Tensor target = context.TakeWritableInput(0);
  Overwrite(context, target, context.workspace());
  context.SetOutput(0, std::move(target));
}

void RunAssign(KernelContext& context) {
  const auto update = [&](Tensor& value, const kernels::Workspace& workspace) {
    CheckHeldType(value.dtype(), context.input(4).dtype());
    Overwrite(context, value, workspace);
  };
  Variable::In(context.input(0)).Update(context.workspace(), update);
}

// Completes a record whose inputs lack the subscript.
OpDef WithSubscript(OpDef op) {
  op.inputs.insert(
      op.inputs.begin() + 1,
      {{"begin", kIndexTypes, kT}, {"end", kIndexTypes, kT}, {"strides", kIndexTypes, kT}});
  op.attrs.insert(op.attrs.begin(),
                  {&kBeginMask, &kEndMask, &kEllipsisMask, &kNewAxisMask, &kShrinkMask});
  return op;
}

const RegisterOps kOps{
    WithSubscript(
        {.name = "StridedSlice",
         .doc = "A Python subscript: ranges with steps, single indices, new axes and an ellipsis.",
         .inputs = {{"input", kValues, kStrided}},
         .infer = InferSlice,
         .kernel = RunSlice}),
    WithSubscript({.name = "StridedSliceGrad",
                   .doc = "Zeros of the given shape, with `dy` where StridedSlice would read.",
                   .inputs = {{"shape", kIndexTypes}, {"dy", kValues, kStrided}},
                   .infer = InferGradient,
                   .kernel = RunGradient}),
    WithSubscript({.name = "TensorStridedSliceUpdate",
                   .doc = "The input with `value` broadcast to where StridedSlice would read.",
                   .inputs = {{"input", kValues}, {"value", kValues, kStrided}},
                   .infer = InferUpdate,
                   .kernel = RunUpdate}),
    WithSubscript(
        {.name = "ResourceStridedSliceAssign",
         .doc = "TensorStridedSliceUpdate on a variable, atomically.",
         .inputs = {kResource, {"value", kValues, kStrided}},
         .outputs = {},
         .attrs = {&kHeldType},
         .traits = kStateful,
         .infer = [](InferContext& context) { SubscriptedShape(context, ShapeForUpdate(context)); },
         .kernel = RunAssign}),
};

}  // namespace
}  // namespace graphd::runtime
