// Ops that pick or place single elements and slices.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"

namespace graphd::runtime::onnx_import {
namespace {

Values Gather(OnnxNode& node) {
  const Value data = node.input(0);
  const int64_t axis = node.Int("axis", 0);
  const Value indices = WrapNegative(node.input(1), DimOf(data, axis));
  return {node.Op("GatherV2", {data, indices, node.builder().Int(axis)})};
}

Values GatherElements(OnnxNode& node) {
  return {
      node.Op("TakeAlongAxis", {node.input(0), node.input(1)}, {{"axis", node.Int("axis", 0)}})};
}

// Each tuple along the last axis of `tuples` indexes the first axes of `data`.
Value WrapNegativeTuples(Value data, Value tuples) {
  Builder& builder = data.builder();
  const Value length = ExpandDims(DimOf(tuples, -1), 0);
  return WrapNegative(tuples, builder.Op("Slice", {ShapeOf(data), builder.Ints({0}), length}));
}

// Starts each tuple with its own position along the first `batch_dims` axes.
Value WithBatchPositions(Value tuples, int64_t batch_dims) {
  if (batch_dims == 0) return tuples;
  Builder& builder = tuples.builder();
  const int rank = RankOf(tuples);
  Require(batch_dims > 0 && batch_dims < rank, kBadFile, "batch_dims must be in [0, {}), got {}",
          rank, batch_dims);
  const Value column_shape = Overwrite(ShapeOf(tuples), builder.Ints({-1}), builder.Ints({1}));
  Values columns;
  for (int axis = 0; axis < batch_dims; ++axis) {
    Value positions = Positions(DimOf(tuples, axis));
    for (int later = axis + 1; later < rank; ++later) positions = ExpandDims(positions, -1);
    columns.push_back(builder.Op("BroadcastTo", {positions, column_shape}));
  }
  columns.insert(columns.end(), {builder.Cast(tuples, DType::kInt64), builder.Int(-1)});
  return builder.Op("ConcatV2", columns);
}

Values GatherNd(OnnxNode& node) {
  const Value data = node.input(0);
  const Value tuples = WithBatchPositions(node.input(1), node.Int("batch_dims", 0));
  return {node.Op("GatherNd", {data, WrapNegativeTuples(data, tuples)})};
}

Values ScatterNd(OnnxNode& node) {
  const std::string_view reduction = node.Choice("reduction", {"none", "add"});
  const Value data = node.input(0);
  return {node.Op(reduction == "add" ? "TensorScatterAdd" : "TensorScatterUpdate",
                  {data, WrapNegativeTuples(data, node.input(1)), node.input(2)})};
}

Values NonZero(OnnxNode& node) {
  const Value x = node.input(0);
  Require(x.shape() != Shape(), kUnsupported, "a scalar is not supported");
  return {Transpose(node.Op("Where", {x}), {1, 0})};
}

Values Trilu(OnnxNode& node) {
  const Value x = node.input(0);
  const std::optional<Value> k = node.optional_input(1);
  const Value diagonals = Positions(DimOf(x, -1)) - ExpandDims(Positions(DimOf(x, -2)), 1);
  const Value kept = node.Op(node.Flag("upper", true) ? "GreaterEqual" : "LessEqual",
                             {diagonals, k ? AsScalar(*k) : node.builder().Int(0)});
  return {Select(kept, x, ScalarLike(x, 0))};
}

}  // namespace

std::vector<Converter> IndexingConverters() {
  return {
      {"Gather", Gather},   {"GatherElements", GatherElements}, {"GatherND", GatherNd},
      {"NonZero", NonZero}, {"ScatterND", ScatterNd},           {"Trilu", Trilu},
  };
}

}  // namespace graphd::runtime::onnx_import
