// Ops that write into a tensor at given indices.

#include "runtime/kernels/movement/scatter.h"

#include "runtime/graph/builder.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/indexing.h"

namespace graphd::runtime {
namespace {

void InferTensorScatter(InferContext& context) {
  ParseBadIndicesPolicy(context.attr(kBadIndicesPolicy));
  context.RequireRankAtLeast(0, 1);
  const Shape& target = context.shape(0);
  const Shape& updates = context.shape(2);
  CheckUpdates(SlicesShape(target, context.shape(1)), updates);
  Require(target.num_elements() != 0 || updates.num_elements() <= 0, kIndexOutOfRange,
          "updates of shape {} have no place in the empty shape {}", updates, target);
  LikeFirstInput(context);
}

void RunTensorScatter(KernelContext& context, const Scatter& scatter) {
  const kernels::RowNumbers rows = RowsOfTuples(context.output_shape(0), context.input(1), context);
  Tensor target = context.TakeWritableInput(0);
  scatter(context.input(2), rows, target, context.workspace());
  context.SetOutput(0, std::move(target));
}

OpDef TensorScatterOp(std::string_view name, std::string_view doc, TypeSet types,
                      const Scatter& scatter) {
  return {.name = name,
          .doc = doc,
          .inputs = {{"tensor", types, kT}, {"indices", kIndexTypes}, {"updates", types, kT}},
          .attrs = {&kBadIndicesPolicy},
          .infer = InferTensorScatter,
          .kernel = [scatter](KernelContext& context) { RunTensorScatter(context, scatter); }};
}

void InferPutRow(InferContext& context) {
  context.RequireRankAtLeast(0, 1);
  context.ShapeOfRank(1, 0);
  const Shape& stack = context.shape(0);
  const Shape& row = context.shape(2);
  const int64_t room = stack.has_rank() ? stack[0] : kUnknownDim;
  Require(room <= 0 || Merge(Subshape(stack, 1, stack.rank()), row), kShapeMismatch,
          "a row of shape {} does not fit a stack of shape {}", row, stack);
  const std::optional<int64_t> index = context.integer(1);
  int64_t rows = kUnknownDim;
  if (index && room != kUnknownDim) {
    Require(*index >= 0 && *index <= room, kIndexOutOfRange, "'index' must be in [0, {}], got {}",
            room, *index);
    rows = *index < room ? room : AddDims(room, std::max<int64_t>(room, 1));
  }
  context.AddOutput(context.dtype(0), row.has_rank() ? Concatenate({rows}, row) : row);
}

void PutRow(KernelContext& context) {
  const Tensor& row = context.input(2);
  const Tensor& before = context.input(0);
  Tensor stack;
  if (before.shape() == context.output_shape(0)) {
    stack = context.TakeWritableInput(0);
  } else {
    stack = kernels::Zeros(row.dtype(), context.output_shape(0), context.workspace());
    std::copy_n(before.data(), before.bytes(), stack.mutable_data());
  }
  const int64_t index = context.input(1).ToInts().front();
  std::copy_n(row.data(), row.bytes(), stack.mutable_data() + index * row.bytes());
  context.SetOutput(0, std::move(stack));
}

std::vector<Value> ExpandScatterNd(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const Value updates = expansion.input(1);
  const Value zeros = builder.Op("Fill", {expansion.input(2), ZeroLike(updates)});
  return {builder.Op("TensorScatterAdd", {zeros, expansion.input(0), updates},
                     {{"bad_indices_policy", expansion.attr(kBadIndicesPolicy)}})};
}

const RegisterOps kOps{
    TensorScatterOp(
        "TensorScatterUpdate",
        "The tensor with its slices at `indices` replaced. Of two updates, the later wins.",
        kValues, kernels::ScatterRows),
    TensorScatterOp("TensorScatterAdd",
                    "The tensor with `updates` added to its slices at `indices`.", kValues,
                    kernels::ScatterAddRows),
    TensorScatterOp("TensorScatterSub",
                    "The tensor with `updates` subtracted from its slices at `indices`.", kNumbers,
                    Combining(kernels::BinaryFn::kSub)),
    TensorScatterOp("TensorScatterMul",
                    "The tensor with its slices at `indices` multiplied by `updates`.", kNumbers,
                    Combining(kernels::BinaryFn::kMul)),
    TensorScatterOp("TensorScatterMax",
                    "The tensor with its slices at `indices` raised to `updates`.", kNumbers,
                    Combining(kernels::BinaryFn::kMaximum)),
    TensorScatterOp("TensorScatterMin",
                    "The tensor with its slices at `indices` lowered to `updates`.", kNumbers,
                    Combining(kernels::BinaryFn::kMinimum)),
    {.name = "PutRow",
     .doc = "Sets row `index` of a stack, which first doubles if that is just past its end.",
     .inputs = {{"stack", kValues, kT}, {"index", kIndexTypes}, {"row", kValues, kT}},
     .infer = InferPutRow,
     .kernel = PutRow},
    {.name = "ScatterNd",
     .doc = "Zeros of the given shape, with `updates` added to the slices at `indices`.",
     .inputs = {{"indices", kIndexTypes, kT}, {"updates", kValues}, {"shape", kIndexTypes, kT}},
     .attrs = {&kBadIndicesPolicy},
     .expand = ExpandScatterNd},
};

}  // namespace
}  // namespace graphd::runtime
