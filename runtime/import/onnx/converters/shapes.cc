// Ops that read a shape, or give the same elements another.

#include "runtime/graph/shape_values.h"
#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"

namespace graphd::runtime::onnx_import {
namespace {

Values ConvertShape(OnnxNode& node) {
  const Value shape = ShapeOf(node.input(0));
  if (!node.has_attribute("start") && !node.has_attribute("end")) return {shape};
  Builder& builder = node.builder();
  return {node.Op("StridedSlice", {shape, builder.Ints({node.Int("start", 0)}),
                                   builder.Ints({node.Int("end", kMaxRank)}), builder.Ints({1})})};
}

Values Size(OnnxNode& node) {
  return {node.Op("Size", {node.input(0)}, {{"out_type", DType::kInt64}})};
}

// Unless `allowzero` is set, a 0 in the shape stands for the input's dimension there.
// PyTorch swaps the last two axes of attention's keys by way of a tensor of rank 3.
std::optional<Value> AsSwapOfLastAxes(Value data, Value shape) {
  const Node& swap = *data.endpoint().node;
  if (!swap.Is("Transpose") || !swap.inputs[0].node->Is("Reshape")) return std::nullopt;
  const auto input = [&](const Node& node, int i) { return Value(data.builder(), node.inputs[i]); };
  const Node& flatten = *swap.inputs[0].node;
  const Value source = input(flatten, 0);
  const int rank = source.shape().rank();
  if (rank < 3 || KnownInts(input(swap, 1)) != std::vector<int64_t>{0, 2, 1}) return std::nullopt;
  std::vector<int64_t> order = Iota(0, rank);
  std::swap(order[rank - 2], order[rank - 1]);
  const bool matches =
      SpellsDimsOf(input(flatten, 1), source, {std::nullopt, rank - 2, rank - 1}) &&
      SpellsDimsOf(shape, source, {order.begin(), order.end()});
  return matches ? std::optional(Transpose(source, order)) : std::nullopt;
}

Values Reshape(OnnxNode& node) {
  const Value data = node.input(0);
  Value shape = node.input(1);
  bool zero_keeps_dim = !node.Flag("allowzero");
  if (const auto swapped = AsSwapOfLastAxes(data, shape)) return {*swapped};
  if (const auto relative = ShapeRelativeTo(data, shape)) {
    shape = node.builder().Ints(*relative);
    zero_keeps_dim = std::ranges::count(*relative, 0) > 0;
  }
  return {node.Op("Reshape", {data, shape},
                  {{"zero_keeps_dim", zero_keeps_dim}, {"known_shape", StaticPartOf(shape)}})};
}

// The positions in [0, rank) that `axes` does not name, as a column.
Value OtherAxes(Value axes, int64_t rank) {
  Builder& builder = axes.builder();
  const int64_t count = LengthOf(axes);
  const Value ones = builder.Ints(std::vector<int64_t>(rank, 1));
  const Value unnamed = Overwrite(ones, axes, builder.Ints(std::vector<int64_t>(count, 0)));
  return builder.Op("EnsureShape", {builder.Op("Where", {unnamed})},
                    {{"shape", Shape{rank - count, 1}}});
}

Values ConvertSqueeze(OnnxNode& node) {
  const Value data = node.input(0);
  const std::optional<Value> axes = node.InputSince(13, 1, "axes");
  if (!axes) return {Squeeze(data, {})};
  if (const auto known = KnownInts(*axes)) return {Squeeze(data, *known)};
  if (LengthOf(*axes) == 0) return {Squeeze(data, {})};
  const Value shape = node.Op("GatherNd", {ShapeOf(data), OtherAxes(*axes, RankOf(data))});
  return {node.Op("Reshape", {data, shape})};
}

// The axes are those of the result, in any order.
Value ExpandAll(Value data, std::vector<int64_t> axes) {
  if (axes.size() > 1) {
    const int rank = RankOf(data) + static_cast<int>(axes.size());
    for (int64_t& axis : axes) axis = NormalizeAxis(axis, rank);
    std::ranges::sort(axes);
    Require(std::ranges::adjacent_find(axes) == axes.end(), kBadFile, "an axis is named twice");
  }
  for (const int64_t axis : axes) data = ExpandDims(data, axis);
  return data;
}

Values Unsqueeze(OnnxNode& node) {
  const Value data = node.input(0);
  const std::optional<Value> axes = node.InputSince(13, 1, "axes");
  Require(axes.has_value(), kBadFile, "the axes are missing");
  if (const auto known = KnownInts(*axes)) return {ExpandAll(data, *known)};
  const int64_t rank = RankOf(data) + LengthOf(*axes);
  const Value ones = node.builder().Ints(std::vector<int64_t>(rank, 1));
  const Value shape = node.Op("TensorScatterUpdate", {ones, OtherAxes(*axes, rank), ShapeOf(data)});
  return {node.Op("Reshape", {data, shape})};
}

Values Flatten(OnnxNode& node) {
  const int rank = RankOf(node.input(0));
  const int64_t axis = node.Int("axis", 1);
  return {MergeAxes(node.input(0), {axis == rank ? rank : NormalizeAxis(axis, rank), rank})};
}

Values ConvertTranspose(OnnxNode& node) {
  const Value data = node.input(0);
  if (const auto permutation = node.Constant("perm"))
    return {node.Op("Transpose", {data, *permutation})};
  const std::vector<int64_t> axes = Iota(0, RankOf(data));
  return {Transpose(data, {axes.rbegin(), axes.rend()})};
}

// The broadcast goes both ways: the input may be larger than the shape.
Values Expand(OnnxNode& node) {
  const Value data = node.input(0);
  Value shape = node.input(1);
  if (data.shape() != Shape()) shape = node.Op("BroadcastArgs", {ShapeOf(data), shape});
  return {node.Op("BroadcastTo", {data, shape})};
}

}  // namespace

std::vector<Converter> ShapeConverters() {
  return {
      {"Expand", Expand},
      {"Flatten", Flatten},
      {"Reshape", Reshape},
      {"Shape", ConvertShape},
      {"Size", Size},
      {"Squeeze", ConvertSqueeze},
      {"Transpose", ConvertTranspose},
      {"Unsqueeze", Unsqueeze},
  };
}

}  // namespace graphd::runtime::onnx_import
