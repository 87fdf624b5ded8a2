// Ops on variables. The graph may not know what a resource holds, so each kernel checks again.

#include "runtime/graph/variable.h"
#include "runtime/kernels/elementwise/accumulate.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/scatter.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/indexing.h"

namespace graphd::runtime {
namespace {

constexpr DType kAsHeld{};

const Attr<DType> kHeldType{"dtype", kAsHeld};
const Attr<std::string> kContainer{"container", ""};
const Attr<std::string> kSharedName{"shared_name", ""};
const Attr<bool> kValidateShape{"validate_shape", false};
// TensorFlow's clients send these, and they change nothing.
const Attr<std::string> kDebugName{"debug_name", ""};
const Attr<std::vector<std::string>> kAllowedDevices{"allowed_devices", {}};
const Attr<bool> kValidateIndices{"validate_indices", true};

void CheckHeldType(DType held, DType expected) {
  Require(held == expected, kTypeMismatch, "the variable holds {}, not {}", held, expected);
}

void CheckHeldShape(const Shape& held, const Shape& expected) {
  Require(Merge(held, expected).has_value(), kShapeMismatch, "the variable has shape {}, not {}",
          held, expected);
}

// What the graph knows of the value of the variable in the first input.
TensorType Held(const InferContext& context, DType fallback = kAsHeld) {
  const DType stated =
      context.attr(kHeldType) == kAsHeld ? fallback : TypeAttr(context, kHeldType, kValues);
  if (const auto& held = context.declared(0).held) {
    if (stated != kAsHeld) CheckHeldType(held->dtype, stated);
    return *held;
  }
  Require(stated != kAsHeld, kBadAttribute,
          "attribute 'dtype' is missing, and the variable's type is not known here");
  return {stated, Shape::UnknownRank()};
}

// The variable's shape, for an op whose last input is of the variable's type.
Shape ShapeForUpdate(const InferContext& context) {
  const DType given = context.dtype(context.num_inputs() - 1);
  const TensorType held = Held(context, given);
  CheckHeldType(held.dtype, given);
  return held.shape;
}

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

template <class Context>
Shape GatheredRowsShape(const Context& context, const Shape& params, const Shape& indices) {
  const int64_t batch_dims = context.attr(kBatchDims);
  Require(batch_dims >= 0, kBadAttribute, "'batch_dims' cannot be negative, got {}", batch_dims);
  return GatheredShape(params, indices, batch_dims, batch_dims);
}

void InferGather(InferContext& context) {
  const TensorType held = Held(context);
  context.AddOutput(held.dtype, GatheredRowsShape(context, held.shape, context.shape(1)));
}

void RunGather(KernelContext& context) {
  const Tensor params = Variable::In(context.input(0)).Read();
  const Tensor& indices = context.input(1);
  const int64_t axis = context.attr(kBatchDims);
  Tensor output = GatherAlongAxis(params, indices, axis, axis,
                                  GatheredRowsShape(context, params.shape(), indices.shape()),
                                  context.workspace());
  context.output_type(0).Check(output, "the value read by", context.node_name());
  context.SetOutput(0, std::move(output));
}

// The shape of the rows that `indices` name. The updates must have that shape, or be a scalar.
Shape UpdatedRowsShape(const Shape& params, const Shape& indices, const Shape& updates) {
  const Shape rows = GatheredShape(params, indices, 0, 0);
  if (updates != Shape()) CheckUpdates(rows, updates);
  return rows;
}

void InferScatter(InferContext& context) {
  UpdatedRowsShape(ShapeForUpdate(context), context.shape(1), context.shape(2));
}

template <auto kScatter>
void RunScatter(KernelContext& context) {
  const Tensor& indices = context.input(1);
  Tensor updates = context.input(2);  // Out here, since the variable copies new strings last.
  const auto update = [&](Tensor& value, const kernels::Workspace& workspace) {
    CheckHeldType(value.dtype(), updates.dtype());
    const Shape shape = UpdatedRowsShape(value.shape(), indices.shape(), updates.shape());
    const int64_t limits[] = {value.dim(0)};
    const kernels::RowNumbers rows(indices, indices.size(), limits, kernels::BadIndex::kFail,
                                   workspace);
    if (updates.rank() == 0) {
      updates = kernels::Dense(kernels::BroadcastView(updates, shape), workspace);
    }
    kScatter(updates, rows, value, workspace);
  };
  Variable::In(context.input(0)).Update(context.workspace(), update);
}

constexpr Arg kResource{"resource", kResources};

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
    {.name = "ResourceGather",
     .doc = "The rows of a variable at `indices`, separately for each batch.",
     .inputs = {kResource, {"indices", kIndexTypes}},
     .attrs = {&kHeldType, &kBatchDims, &kValidateIndices},
     .traits = kStateful,
     .infer = InferGather,
     .kernel = RunGather},
    {.name = "ResourceScatterUpdate",
     .doc = "Replaces the rows of a variable at `indices`, atomically. A scalar serves for all.",
     .inputs = {kResource, {"indices", kIndexTypes}, {"updates", kValues}},
     .outputs = {},
     .attrs = {&kHeldType},
     .traits = kStateful,
     .infer = InferScatter,
     .kernel = RunScatter<kernels::ScatterRows>},
    {.name = "ResourceScatterAdd",
     .doc = "Adds to the rows of a variable at `indices`, atomically. A scalar serves for all.",
     .inputs = {kResource, {"indices", kIndexTypes}, {"updates", kNumbers}},
     .outputs = {},
     .attrs = {&kHeldType},
     .traits = kStateful,
     .infer = InferScatter,
     .kernel = RunScatter<kernels::ScatterAddRows>},
};

}  // namespace
}  // namespace graphd::runtime
