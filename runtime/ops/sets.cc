// Ops that find the distinct elements or slices of a tensor.

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/reductions/hash_rows.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/spelled.h"

namespace graphd::runtime {
namespace {

const Attr<DType> kOutIdx{"out_idx", DType::kInt32};

void InferDistinct(InferContext& context) {
  const Shape& shape = context.shape(0);
  const std::optional<Dims> axes = context.ints(1);
  Require(VectorLength(context, 1) <= 1, kShapeMismatch,
          "'axis' must have one element at most, got shape {}", context.shape(1));
  Shape slices = RankOnly(shape);
  int64_t count = kUnknownDim;
  if (axes && axes->empty()) {
    count = VectorLength(context, 0);
    slices = {kUnknownDim};
  } else if (axes && shape.has_rank()) {
    slices = shape;
    count = std::exchange(slices[NormalizeAxis(axes->front(), shape.rank())], kUnknownDim);
  }
  const DType index = TypeAttr(context, kOutIdx, kIndexTypes);
  context.AddOutput(context.dtype(0), slices);
  context.AddOutput(index, {count});
  context.AddOutput(index, {kUnknownDim});
}

std::vector<Value> Distinct(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const Value x = expansion.input(0);
  const Dims axes = expansion.input(1).constant()->ToInts();
  const int axis = axes.empty() ? 0 : NormalizeAxis(axes.front(), RankOf(x));
  const Tensor& slices = *MoveAxis(x, axis, 0).constant();
  const Shape matrix{slices.dim(0), Subshape(slices.shape(), 1, slices.rank()).num_elements()};
  const kernels::DistinctRows rows =
      kernels::HashDistinctRows(slices.Reshaped(matrix), builder.workspace());
  return {Take(x, builder.Constant(rows.firsts), axis), builder.Constant(rows.kinds),
          builder.Constant(rows.counts)};
}

// Of a vector, or along an axis that is a second input.
OpDef UniqueOp(std::string_view name, std::string_view doc, bool has_axis, bool has_counts) {
  OpDef op{.name = name,
           .doc = doc,
           .inputs = {{"x", kValues}},
           .outputs = {"y", "idx"},
           .attrs = {&kOutIdx}};
  if (has_axis) op.inputs.push_back({"axis", kIndexTypes});
  if (has_counts) op.outputs.push_back("count");
  op.expand = [=](Expansion& expansion) {
    Builder& builder = expansion.builder();
    std::vector<Value> results = builder.MultiOp(
        "_Distinct", {expansion.input(0), has_axis ? expansion.input(1) : builder.Ints({})},
        {{"out_idx", expansion.attr(kOutIdx)}});
    if (!has_counts) results.pop_back();
    return results;
  };
  return op;
}

std::vector<Value> ExpandListDiff(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const Value x = EnsureShape(expansion.input(0), Shape::OfRank(1));
  const Value y = EnsureShape(expansion.input(1), Shape::OfRank(1));
  // With y in front, its elements take the lowest numbers.
  const Value kinds =
      builder.MultiOp("Unique", {Concat({y, x}, 0)}, {{"out_idx", DType::kInt64}})[1];
  const std::vector<Value> parts =
      builder.MultiOp("SplitV", {kinds, Concat({ShapeOf(y), ShapeOf(x)}, 0), builder.Int(0)},
                      {{"num_split", int64_t{2}}});
  const Value is_new = Apply("Greater", {parts[1], Apply("Max", {parts[0], builder.Int(0)})});
  const Value positions = Squeeze(Apply("Where", {is_new}), {1});
  return {Take(x, positions, 0), builder.Cast(positions, expansion.attr(kOutIdx))};
}

const RegisterOps kOps{
    UniqueOp("Unique",
             "The distinct elements of a vector as they first occur, and which each one is.", false,
             false),
    UniqueOp("UniqueV2", "Unique of the slices along an axis.", true, false),
    UniqueOp("UniqueWithCounts", "Unique, and how often each element occurs.", false, true),
    UniqueOp("UniqueWithCountsV2", "UniqueV2, and how often each slice occurs.", true, true),
    {.name = "_Distinct",
     .doc = "UniqueWithCountsV2.",
     .inputs = {{"x", kValues}, {"axis", kIndexTypes}},
     .outputs = {"y", "idx", "count"},
     .attrs = {&kOutIdx},
     .infer = InferDistinct,
     .kernel = Eagerly(Distinct)},
    {.name = "ListDiff",
     .doc = "The elements of x that are not in y, and their positions.",
     .inputs = {{"x", kValues, kT}, {"y", kValues, kT}},
     .outputs = {"out", "idx"},
     .attrs = {&kOutIdx},
     .expand = ExpandListDiff},
};

}  // namespace
}  // namespace graphd::runtime
