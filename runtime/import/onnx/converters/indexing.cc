// Ops that pick single elements and slices.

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
    const Value positions = AlongAxis(Positions(DimOf(tuples, axis)), axis, rank);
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

Values NonZero(OnnxNode& node) {
  const Value x = node.input(0);
  Require(x.shape() != Shape(), kUnsupported, "a scalar is not supported");
  return {Transpose(node.Op("Where", {x}), {1, 0})};
}

Values Trilu(OnnxNode& node) {
  const Value x = node.input(0);
  const std::optional<Value> k = node.optional_input(1);
  const Value kept = node.Op(node.Flag("upper", true) ? "GreaterEqual" : "LessEqual",
                             {DiagonalNumbers(x), k ? AsScalar(*k) : node.builder().Int(0)});
  return {Select(kept, x, ScalarLike(x, 0))};
}

// Without an axis, an op works on the elements as one vector.
std::pair<Value, int64_t> InputAndAxis(OnnxNode& node) {
  if (node.has_attribute("axis")) return {node.input(0), node.Int("axis")};
  return {node.Op("Reshape", {node.input(0), node.builder().Ints({-1})}), 0};
}

Values Compress(OnnxNode& node) {
  const auto [data, axis] = InputAndAxis(node);
  return {Take(data, Squeeze(node.Op("Where", {node.input(1)}), {1}), axis)};
}

Values Unique(OnnxNode& node) {
  const auto [data, axis] = InputAndAxis(node);
  const Value rows = MergeAxes(MoveAxis(data, axis, 0), {1, RankOf(data)});
  Values results =
      node.builder().MultiOp("UniqueRows", {rows}, {{"sorted", node.Flag("sorted", true)}});
  results.insert(results.begin(), Take(data, results[0], axis));
  return results;
}

Values ReverseSequence(OnnxNode& node) {
  return {
      node.Op("ReverseSequence", {node.input(0), node.input(1)},
              {{"seq_dim", node.Int("time_axis", 0)}, {"batch_dim", node.Int("batch_axis", 1)}})};
}

Values NonMaxSuppression(OnnxNode& node) {
  Builder& builder = node.builder();
  const auto scalar_or = [&](int index, double fallback, DType dtype) {
    return AsScalar(node.optional_input(index).value_or(builder.Scalar(fallback, dtype)));
  };
  Value boxes = node.input(0);
  if (node.Flag("center_point_box")) {
    const Values halves =
        builder.MultiOp("Split", {builder.Int(-1), boxes}, {{"num_split", int64_t{2}}});
    boxes = Concat({halves[0] - halves[1] * 0.5, halves[0] + halves[1] * 0.5}, -1);
  }
  return {node.Op("BatchNonMaxSuppression",
                  {boxes, node.input(1), scalar_or(2, 0, DType::kInt64),
                   scalar_or(3, 0, DType::kFloat32), scalar_or(4, -kInfinity, DType::kFloat32)})};
}

}  // namespace

std::vector<Converter> IndexingConverters() {
  return {
      {"Compress", Compress},
      {"Gather", Gather},
      {"GatherElements", GatherElements},
      {"GatherND", GatherNd},
      {"NonMaxSuppression", NonMaxSuppression},
      {"NonZero", NonZero},
      {"ReverseSequence", ReverseSequence},
      {"Trilu", Trilu},
      {"Unique", Unique},
  };
}

}  // namespace graphd::runtime::onnx_import
