// Ops that read or update a variable at given indices.

#include "runtime/graph/variable.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/gather.h"
#include "runtime/kernels/movement/scatter.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/ops/indexing.h"
#include "runtime/ops/variable_rules.h"

namespace graphd::runtime {
namespace {

using enum kernels::BinaryFn;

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

void RunScatter(KernelContext& context, const Scatter& scatter) {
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
    scatter(updates, rows, value, workspace);
  };
  Variable::In(context.input(0)).Update(context.workspace(), update);
}

void InferGatherNd(InferContext& context) {
  const TensorType held = Held(context);
  context.AddOutput(held.dtype, SlicesShape(held.shape, context.shape(1)));
}

void RunGatherNd(KernelContext& context) {
  const Tensor params = Variable::In(context.input(0)).Read();
  const Tensor& indices = context.input(1);
  CheckHeldType(params.dtype(), context.output_type(0).dtype);
  const Shape shape = SlicesShape(params.shape(), indices.shape());
  const kernels::RowNumbers rows =
      RowsOfTuples(params.shape(), indices, kernels::BadIndex::kFail, context.workspace());
  Tensor output = Tensor::Allocate(params.dtype(), shape, context.account());
  kernels::GatherRows(params, rows, 1, 1, output, context.workspace());
  context.output_type(0).Check(output, "the value read by", context.node_name());
  // Strings still point into `params`.
  context.SetOutput(
      0, output.dtype() == DType::kString ? kernels::Clone(output, context.workspace()) : output);
}

void InferScatterNd(InferContext& context) {
  ParseBadIndicesPolicy(context.attr(kBadIndicesPolicy));
  CheckUpdates(SlicesShape(ShapeForUpdate(context), context.shape(1)), context.shape(2));
}

void RunScatterNd(KernelContext& context, const Scatter& scatter) {
  const Tensor& indices = context.input(1);
  const Tensor& updates = context.input(2);
  const auto update = [&](Tensor& value, const kernels::Workspace& workspace) {
    CheckHeldType(value.dtype(), updates.dtype());
    CheckUpdates(SlicesShape(value.shape(), indices.shape()), updates.shape());
    scatter(updates, RowsOfTuples(value.shape(), indices, context), value, workspace);
  };
  Variable::In(context.input(0)).Update(context.workspace(), update);
}

// Looks for a zero first, so that the update cannot fail halfway.
void DivideRows(const Tensor& updates, const kernels::RowNumbers& rows, Tensor& target,
                const kernels::Workspace& workspace) {
  if (kIntegers.contains(updates.dtype())) {
    const Tensor is_nonzero = kernels::CastTo(DType::kBool, updates, workspace);
    Require(std::ranges::count(is_nonzero.values<bool>(), false) == 0, kDivisionByZero,
            "'updates' must not contain 0");
  }
  kernels::ScatterCombineRows(kDiv, updates, rows, target, workspace);
}

OpDef RowsOp(std::string_view name, std::string_view doc, const Scatter& scatter,
             TypeSet types = kNumbers) {
  return {.name = name,
          .doc = doc,
          .inputs = {kResource, {"indices", kIndexTypes}, {"updates", types}},
          .outputs = {},
          .attrs = {&kHeldType},
          .traits = kStateful,
          .infer = InferScatter,
          .kernel = [scatter](KernelContext& context) { RunScatter(context, scatter); }};
}

OpDef SlicesOp(std::string_view name, std::string_view doc, const Scatter& scatter,
               TypeSet types = kNumbers) {
  OpDef op = RowsOp(name, doc, scatter, types);
  op.attrs.push_back(&kBadIndicesPolicy);
  op.infer = InferScatterNd;
  op.kernel = [scatter](KernelContext& context) { RunScatterNd(context, scatter); };
  return op;
}

const RegisterOps kOps{
    {.name = "ResourceGather",
     .doc = "The rows of a variable at `indices`, separately for each batch.",
     .inputs = {kResource, {"indices", kIndexTypes}},
     .attrs = {&kHeldType, &kBatchDims, &kValidateIndices},
     .traits = kStateful,
     .infer = InferGather,
     .kernel = RunGather},
    {.name = "ResourceGatherNd",
     .doc = "GatherNd of a variable.",
     .inputs = {kResource, {"indices", kIndexTypes}},
     .attrs = {&kHeldType},
     .traits = kStateful,
     .infer = InferGatherNd,
     .kernel = RunGatherNd},
    RowsOp("ResourceScatterUpdate",
           "Replaces the rows of a variable at `indices`, atomically. A scalar serves for all.",
           kernels::ScatterRows, kValues),
    RowsOp("ResourceScatterAdd", "As ResourceScatterUpdate, but adds to the rows.",
           kernels::ScatterAddRows),
    RowsOp("ResourceScatterSub", "As ResourceScatterUpdate, but subtracts from the rows.",
           Combining(kSub)),
    RowsOp("ResourceScatterMul", "As ResourceScatterUpdate, but multiplies the rows.",
           Combining(kMul)),
    RowsOp("ResourceScatterDiv", "As ResourceScatterUpdate, but divides the rows.", DivideRows),
    RowsOp("ResourceScatterMin", "As ResourceScatterUpdate, but keeps the smaller elements.",
           Combining(kMinimum)),
    RowsOp("ResourceScatterMax", "As ResourceScatterUpdate, but keeps the larger elements.",
           Combining(kMaximum)),
    SlicesOp("ResourceScatterNdUpdate", "TensorScatterUpdate on a variable, atomically.",
             kernels::ScatterRows, kValues),
    SlicesOp("ResourceScatterNdAdd", "TensorScatterAdd on a variable, atomically.",
             kernels::ScatterAddRows),
    SlicesOp("ResourceScatterNdSub", "TensorScatterSub on a variable, atomically.",
             Combining(kSub)),
    SlicesOp("ResourceScatterNdMin", "TensorScatterMin on a variable, atomically.",
             Combining(kMinimum)),
    SlicesOp("ResourceScatterNdMax", "TensorScatterMax on a variable, atomically.",
             Combining(kMaximum)),
};

}  // namespace
}  // namespace graphd::runtime
