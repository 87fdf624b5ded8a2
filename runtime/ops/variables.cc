// Ops on variables. The graph may not know what a resource holds, so each kernel checks again.

#include "runtime/graph/variable.h"
#include "runtime/kernels/elementwise/accumulate.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/sizes.h"
#include "runtime/ops/variable_rules.h"

namespace graphd::runtime {
namespace {

const Attr<std::string> kContainer{"container", ""};
const Attr<std::string> kSharedName{"shared_name", ""};
const Attr<bool> kValidateShape{"validate_shape", false};
const Attr<bool> kIgnoreLookupError{"ignore_lookup_error", true};
const Attr<DType> kOutType{"out_type", DType::kInt32};
const Attr<DType> kCounterType{"T"};
const Attr<int64_t> kLimit{"limit"};
// TensorFlow's clients send these, and they change nothing.
const Attr<std::string> kDebugName{"debug_name", ""};
const Attr<std::vector<std::string>> kAllowedDevices{"allowed_devices", {}};

constexpr Reason kLimitReached{"LIMIT_REACHED", Code::kOutOfRange};

void InferHandle(InferContext& context) {
  const TensorType held{TypeAttr(context, kDTypeAttr, kValues), context.attr(kShapeAttr)};
  held.shape.Validate();
  context.AddOutput({DType::kResource, {}, std::make_shared<TensorType>(held)});
}

void RunHandle(KernelContext& context) {
  const std::string& container = context.attr(kContainer);
  const std::string& shared_name = context.attr(kSharedName);
  const std::string& name = shared_name.empty() ? context.node_name() : shared_name;
  const TensorType& type = *context.output_type(0).held;
  std::shared_ptr<Variable> variable =
      container.empty() ? context.session().FindVariable(name, type)
                        : context.session().FindVariable(container + "::" + name, type);
  CheckHeldType(variable->type().dtype, type.dtype);
  CheckHeldShape(variable->type().shape, type.shape);
  context.SetOutput(0, Tensor::FromResource(std::move(variable), context.account()));
}

void RunRead(KernelContext& context) {
  Tensor value = Variable::In(context.input(0)).Read();
  context.output_type(0).Check(value, "the value read by", context.node_name());
  context.SetOutput(0, std::move(value));
}

void RunIsInitialized(KernelContext& context) {
  *context.AllocateOutput(0).mutable_data<bool>() = Variable::In(context.input(0)).initialized();
}

void InferAssign(InferContext& context) {
  CheckHeldShape(ShapeForUpdate(context), context.shape(1));
}

void RunAssign(KernelContext& context) {
  Variable::In(context.input(0))
      .Assign(context.input(1), context.workspace(), /*keep_shape=*/context.attr(kValidateShape));
}

template <kernels::BinaryFn kFn>
void RunAccumulate(KernelContext& context) {
  const Tensor& operand = context.input(1);
  const kernels::Accumulator accumulator(kFn, operand.dtype());
  const auto update = [&](Tensor& value, const kernels::Workspace& workspace) {
    CheckHeldType(value.dtype(), operand.dtype());
    CheckHeldShape(value.shape(), operand.shape());
    accumulator.Apply(value, operand, workspace);
  };
  Variable::In(context.input(0)).Update(context.workspace(), update);
}

void InferShape(InferContext& context) {
  const auto& held = context.declared(0).held;
  const bool has_rank = held && held->shape.has_rank();
  context.AddOutput(TypeAttr(context, kOutType, kIndexTypes),
                    {has_rank ? held->shape.rank() : kUnknownDim});
}

void RunShape(KernelContext& context) {
  OutputInts(context, 0, Variable::In(context.input(0)).Read().shape().dims());
}

void RunDestroy(KernelContext& context) {
  const bool had_value = Variable::In(context.input(0)).Clear();
  Require(had_value || context.attr(kIgnoreLookupError), kUnknownHandle,
          "the variable does not exist");
}

void InferCountUpTo(InferContext& context) {
  context.AddOutput(TypeAttr(context, kCounterType, kIndexTypes), {});
}

void RunCountUpTo(KernelContext& context) {
  Tensor& before = context.AllocateOutput(0);
  Variable::In(context.input(0)).Update(context.workspace(), [&](Tensor& value, const auto&) {
    CheckHeldType(value.dtype(), before.dtype());
    CheckHeldShape(value.shape(), {});
    Dispatch<int32_t, int64_t>(value.dtype(), [&]<class T>(T) {
      T& count = *value.mutable_data<T>();
      const int64_t limit = std::min<int64_t>(context.attr(kLimit), std::numeric_limits<T>::max());
      Require(count < limit, kLimitReached, "Reached limit of {}", limit);
      *before.mutable_data<T>() = count++;
    });
  });
}

const RegisterOps kOps{
    {.name = "VarHandleOp",
     .doc = "The session's variable called `shared_name`, or else as this node is.",
     .outputs = {"resource"},
     .attrs = {&kDTypeAttr, &kShapeAttr, &kSharedName, &kContainer, &kDebugName, &kAllowedDevices},
     .traits = kStateful,
     .infer = InferHandle,
     .kernel = RunHandle},
    {.name = "ReadVariableOp",
     .doc = "A variable's value, which later updates leave as it is.",
     .inputs = {kResource},
     .outputs = {"value"},
     .attrs = {&kHeldType},
     .traits = kStateful,
     .infer = [](InferContext& context) { context.AddOutput(Held(context)); },
     .kernel = RunRead},
    {.name = "VarIsInitializedOp",
     .doc = "Whether a variable has been assigned a value.",
     .inputs = {kResource},
     .outputs = {"is_initialized"},
     .traits = kStateful,
     .infer = [](InferContext& context) { context.AddOutput({.dtype = DType::kBool}); },
     .kernel = RunIsInitialized},
    {.name = "AssignVariableOp",
     .doc = "Replaces a variable's value. With `validate_shape`, open dimensions cannot change.",
     .inputs = {kResource, {"value", kValues, kStrided}},
     .outputs = {},
     .attrs = {&kHeldType, &kValidateShape},
     .traits = kStateful,
     .infer = InferAssign,
     .kernel = RunAssign},
    {.name = "InitializeVariable",
     .doc = "Gives a variable a value, atomically, unless it has one.",
     .inputs = {kResource, {"value", kValues, kStrided}},
     .outputs = {},
     .attrs = {&kHeldType},
     .traits = kStateful,
     .infer = InferAssign,
     .kernel =
         [](KernelContext& context) {
           Variable::In(context.input(0)).Initialize(context.input(1), context.workspace());
         }},
    {.name = "AssignAddVariableOp",
     .doc = "Adds a tensor of its shape to a variable, atomically.",
     .inputs = {kResource, {"value", kNumbers}},
     .outputs = {},
     .attrs = {&kHeldType},
     .traits = kStateful,
     .infer = InferAssign,
     .kernel = RunAccumulate<kernels::BinaryFn::kAdd>},
    {.name = "AssignSubVariableOp",
     .doc = "Subtracts a tensor of its shape from a variable, atomically.",
     .inputs = {kResource, {"value", kNumbers}},
     .outputs = {},
     .attrs = {&kHeldType},
     .traits = kStateful,
     .infer = InferAssign,
     .kernel = RunAccumulate<kernels::BinaryFn::kSub>},
    {.name = "VariableShape",
     .doc = "The dimensions of a variable's value.",
     .inputs = {kResource},
     .attrs = {&kOutType},
     .traits = kStateful,
     .infer = InferShape,
     .kernel = RunShape},
    {.name = "DestroyResourceOp",
     .doc = "Frees a variable's value, so that it is uninitialised again.",
     .inputs = {kResource},
     .outputs = {},
     .attrs = {&kIgnoreLookupError},
     .traits = kStateful,
     .infer = [](InferContext&) {},
     .kernel = RunDestroy},
    {.name = "ResourceCountUpTo",
     .doc = "Adds 1 to a scalar variable and gives its earlier value. Fails at `limit`.",
     .inputs = {kResource},
     .attrs = {&kLimit, &kCounterType},
     .traits = kStateful,
     .infer = InferCountUpTo,
     .kernel = RunCountUpTo},
};

}  // namespace
}  // namespace graphd::runtime
