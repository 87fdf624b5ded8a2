// Ops that place single elements and slices.

#include <map>

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"

namespace graphd::runtime::onnx_import {
namespace {

// The element that was there counts as one of those that are averaged. Integers round down.
Value ScatterMean(Value data, Value tuples, Value updates) {
  const bool real = kFloats.contains(data.dtype());
  const DType wide = real                       ? DType::kFloat64
                     : SizeOf(data.dtype()) < 8 ? DType::kInt64
                                                : data.dtype();
  const Value old = data.builder().Cast(data, wide);
  updates = CastLike(updates, old);
  const Value sums = Apply("TensorScatterAdd", {old, tuples, updates});
  const Value counts =
      Apply("TensorScatterAdd", {Apply("OnesLike", {old}), tuples, Apply("OnesLike", {updates})});
  return CastLike(Apply(real ? "RealDiv" : "FloorDiv", {sums, counts}), data);
}

Value Scatter(OnnxNode& node, Value tuples) {
  static const std::map<std::string_view, std::string_view> kOps = {{"none", "TensorScatterUpdate"},
                                                                    {"add", "TensorScatterAdd"},
                                                                    {"mul", "TensorScatterMul"},
                                                                    {"max", "TensorScatterMax"},
                                                                    {"min", "TensorScatterMin"}};
  const auto reduction = node.Choice("reduction", {"none", "add", "mul", "max", "min", "mean"});
  const Value data = node.input(0);
  const Value updates = node.input(2);
  if (reduction == "mean") return ScatterMean(data, tuples, updates);
  return node.Op(kOps.at(reduction), {data, tuples, updates});
}

Values ScatterNd(OnnxNode& node) {
  return {Scatter(node, WrapNegativeTuples(node.input(0), node.input(1)))};
}

// For each of `indices`, its own position but with that index on `axis`.
Value TuplesAlongAxis(Value indices, int axis) {
  Values columns;
  for (int i = 0; i < RankOf(indices); ++i) {
    columns.push_back(i == axis ? indices : Coordinates(indices, i));
  }
  return Apply("Pack", columns, {{"axis", int64_t{-1}}});
}

Values ScatterElements(OnnxNode& node) {
  const Value indices = node.builder().Cast(node.input(1), DType::kInt64);
  const int axis = NormalizeAxis(node.Int("axis", 0), RankOf(indices));
  return {Scatter(node, TuplesAlongAxis(WrapNegative(indices, DimOf(node.input(0), axis)), axis))};
}

// Writes a stretch of a cache, from a position that each member of the batch has for itself.
Values TensorScatter(OnnxNode& node) {
  const Value cache = node.input(0);
  const Value update = node.input(1);
  const int axis = NormalizeAxis(node.Int("axis", -2), RankOf(cache));
  Value positions = Positions(DimOf(update, axis));
  if (const std::optional<Value> starts = node.optional_input(2)) {
    positions = positions + AlongAxis(*starts, 0, axis + 1);
  }
  if (node.Choice("mode", {"linear", "circular"}) == "circular") {
    positions = node.Op("FloorMod", {positions, DimOf(cache, axis)});
  }
  positions = node.Op("BroadcastTo", {positions, DimsOf(update, Iota(0, axis + 1))});
  return {node.Op("TensorScatterUpdate", {cache, TuplesAlongAxis(positions, axis), update})};
}

}  // namespace

std::vector<Converter> ScatterConverters() {
  return {
      {"Scatter", ScatterElements},
      {"ScatterElements", ScatterElements},
      {"ScatterND", ScatterNd},
      {"TensorScatter", TensorScatter},
  };
}

}  // namespace graphd::runtime::onnx_import
