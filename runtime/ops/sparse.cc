// Ops that arrange the values of sparse tensors.

#include <numeric>

#include "runtime/kernels/pacer.h"
#include "runtime/ops/array_rules.h"
#include "runtime/ops/indexing.h"
#include "runtime/ops/matrix_rules.h"
#include "runtime/ops/sparse_rules.h"
#include "runtime/ops/spelled.h"

namespace graphd::runtime {
namespace {

void InferToDense(InferContext& context) {
  Require(context.shape(0).rank() <= 2, kShapeMismatch,
          "'sparse_indices' must have rank 2 at most, got shape {}", context.shape(0));
  context.ShapeOfRank(3, 0);
  context.AddOutput(context.dtype(2), SpelledShape(context, 1));
}

std::vector<Value> ToDense(Expansion& expansion) {
  Builder& builder = expansion.builder();
  Value indices = expansion.input(0);
  while (RankOf(indices) < 2) indices = ExpandDims(indices, -1);
  const Shape shape = ShapeIn(expansion.input(1));
  Require(indices.shape()[1] == shape.rank(), kShapeMismatch,
          "indices of shape {} do not fit shape {}", indices.shape(), shape);
  if (expansion.attr(kValidateIndices)) {
    const Tensor positions = PositionsIn(shape, indices);
    const std::span<const int64_t> all = positions.values<int64_t>();
    const auto fault = std::ranges::adjacent_find(all, std::greater_equal());
    if (fault != all.end())
      Fail(kBadValue, "indices[{}] is {}", fault - all.begin() + 1,
           fault[0] == fault[1] ? "repeated" : "out of order");
  }
  Value values = expansion.input(2);
  if (RankOf(values) == 0) values = Apply("Fill", {builder.Ints({indices.shape()[0]}), values});
  return {Apply("TensorScatterUpdate",
                {Apply("Fill", {expansion.input(1), expansion.input(3)}), indices, values})};
}

void InferReshape(InferContext& context) {
  const Shape indices = context.ShapeOfRank(0, 2);
  Require(MergeDims(indices[1], VectorLength(context, 1)).has_value(), kShapeMismatch,
          "indices of shape {} do not fit a shape of {} axes", indices, VectorLength(context, 1));
  context.AddOutput(DType::kInt64, {indices[0], VectorLength(context, 2)});
  context.AddOutput(DType::kInt64, {VectorLength(context, 2)});
}

std::vector<Value> Reshape(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const Shape before = ShapeIn(expansion.input(1));
  Shape after(expansion.input(2).constant()->ToInts());
  if (const auto open = std::ranges::find(after, kUnknownDim); open != after.end()) {
    int64_t& dim = after[static_cast<int>(open - after.begin())];
    dim = 1;
    dim = before.num_elements() / std::max<int64_t>(after.num_elements(), 1);
  }
  Require(after.num_elements() == before.num_elements(), kShapeMismatch, "cannot reshape {} to {}",
          before, after);
  const Value dims = builder.Ints({after.begin(), after.end()});
  return {Transpose(Apply("UnravelIndex",
                          {builder.Constant(PositionsIn(before, expansion.input(0))), dims}),
                    {1, 0}),
          dims};
}

// The permutation that sorts a vector of int64, and keeps equal elements in their order.
Value SortingOrder(Value keys) {
  Builder& builder = keys.builder();
  Tensor order = Tensor::Allocate(DType::kInt64, keys.shape(), builder.account());
  const std::span positions(order.mutable_data<int64_t>(), order.size());
  kernels::Pacer pacer(builder.workspace());
  for (int64_t i = 0; i < order.size(); ++i, pacer.Step()) positions[i] = i;
  const std::span<const int64_t> key = keys.constant()->values<int64_t>();
  if (!std::ranges::is_sorted(key, pacer.Paced(std::less())))
    std::ranges::sort(positions, pacer.Paced(std::less()),
                      [&](int64_t i) { return std::pair(key[i], i); });
  return builder.Constant(std::move(order));
}

void InferReorder(InferContext& context) {
  const Shape indices = SparseInput(context);
  context.AddOutput(DType::kInt64, indices);
  context.AddOutput(context.dtype(1), {indices[0]});
}

std::vector<Value> Reorder(Expansion& expansion) {
  const Value indices = expansion.input(0);
  const Value order =
      SortingOrder(expansion.builder().Constant(PositionsIn(ShapeIn(expansion.input(2)), indices)));
  return {Take(indices, order, 0), Take(expansion.input(1), order, 0)};
}

void InferFillEmptyRows(InferContext& context) {
  const Shape indices = SparseInput(context);
  context.ShapeOfRank(3, 0);
  context.AddOutput(DType::kInt64, {kUnknownDim, indices[1]});
  context.AddOutput(context.dtype(1), {kUnknownDim});
  context.AddOutput(DType::kBool, {kUnknownDim});
  context.AddOutput(DType::kInt64, {indices[0]});
}

std::vector<Value> FillEmptyRows(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const Value indices = expansion.input(0);
  const Value row_count = ExpandDims(Take(expansion.input(2), 0, 0), 0);
  const Value rows = ExpandDims(Take(indices, 0, 1), 1);
  const Value no = builder.Scalar(0, DType::kBool);
  const Value is_empty =
      Apply("TensorScatterUpdate", {Apply("Fill", {row_count, builder.Scalar(1, DType::kBool)}),
                                    rows, Apply("Fill", {DimsOf(rows, {0}), no})});
  const Value added = Apply(
      "Pad", {Apply("Where", {is_empty}),
              builder.Constant(Tensor::Of<int64_t>({2, 2}, {0, 0, 0, indices.shape()[1] - 1}))});
  const Value all_indices = Concat({indices, added}, 0);
  const Value all_values =
      Concat({expansion.input(1), Apply("Fill", {DimsOf(added, {0}), expansion.input(3)})}, 0);
  const Value order = SortingOrder(Take(all_indices, 0, 1));
  const Value places =
      SliceAxis(Apply("InvertPermutation", {order}), 0, builder.Int(0), DimOf(indices, 0));
  return {Take(all_indices, order, 0), Take(all_values, order, 0), is_empty, places};
}

std::vector<Value> ExpandFillEmptyRowsGrad(Expansion& expansion) {
  const Value places = EnsureShape(expansion.input(0), Shape::OfRank(1));
  const Value grad = EnsureShape(expansion.input(1), Shape::OfRank(1));
  const Value of_values = Take(grad, places, 0);
  const Value of_defaults =
      Apply("TensorScatterUpdate", {grad, ExpandDims(places, 1), Apply("ZerosLike", {of_values})});
  return {of_values, Apply("Sum", {of_defaults, expansion.builder().Int(0)})};
}

const RegisterOps kOps{
    {.name = "SparseToDense",
     .doc = "A tensor of `default_value` with the values at the indices, which must ascend if "
            "validated.",
     .inputs = {{"sparse_indices", kIndexTypes},
                {"output_shape", kIndexTypes},
                {"sparse_values", kValues, kT},
                {"default_value", kValues, kT}},
     .attrs = {&kValidateIndices},
     .infer = InferToDense,
     .kernel = Eagerly(ToDense)},
    {.name = "SparseReshape",
     .doc = "The indices of a sparse tensor in another shape, of which one dimension may be -1.",
     .inputs = {{"input_indices", kInt64}, {"input_shape", kInt64}, {"new_shape", kInt64}},
     .outputs = {"output_indices", "output_shape"},
     .infer = InferReshape,
     .kernel = Eagerly(Reshape)},
    {.name = "SparseReorder",
     .doc = "A sparse tensor in row-major order.",
     .inputs = {{"input_indices", kInt64}, {"input_values", kValues}, {"input_shape", kInt64}},
     .outputs = {"output_indices", "output_values"},
     .infer = InferReorder,
     .kernel = Eagerly(Reorder)},
    {.name = "SparseFillEmptyRows",
     .doc =
         "A sparse tensor in the order of its rows, with a default first in each that was empty.",
     .inputs = {{"indices", kInt64},
                {"values", kValues, kT},
                {"dense_shape", kInt64},
                {"default_value", kValues, kT}},
     .outputs = {"output_indices", "output_values", "empty_row_indicator", "reverse_index_map"},
     .infer = InferFillEmptyRows,
     .kernel = Eagerly(FillEmptyRows)},
    {.name = "SparseFillEmptyRowsGrad",
     .doc = "The gradients of SparseFillEmptyRows.",
     .inputs = {{"reverse_index_map", kInt64}, {"grad_values", kNumbers}},
     .outputs = {"d_values", "d_default_value"},
     .expand = ExpandFillEmptyRowsGrad},
};

}  // namespace
}  // namespace graphd::runtime
