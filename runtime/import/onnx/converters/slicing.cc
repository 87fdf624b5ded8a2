// Ops that cut tensors into blocks, or build them from blocks.

#include <limits>

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"

namespace graphd::runtime::onnx_import {
namespace {

// Has a bit for each axis that a slice leaves whole, so that its dimension stays known.
int64_t WholeAxesMask(Value data, Value axes) {
  const std::optional<std::vector<int64_t>> sliced = KnownInts(axes);
  if (!sliced || !data.shape().has_rank()) return 0;
  int64_t mask = (int64_t{1} << RankOf(data)) - 1;
  for (const int64_t axis : *sliced) mask &= ~(int64_t{1} << NormalizeAxis(axis, RankOf(data)));
  return mask;
}

// Stepping back from before the first element, ONNX takes that element and Python none.
Value ClampStarts(Value data, Value starts, Value steps) {
  const std::optional<std::vector<int64_t>> known = KnownInts(steps);
  if (known && std::ranges::all_of(*known, [](int64_t step) { return step > 0; })) return starts;
  return data.builder().Op("Maximum", {starts, -ShapeOf(data)});
}

Value SliceAxes(Value data, Value axes, Value starts, Value ends, std::optional<Value> steps = {}) {
  const auto for_all_axes = [&](std::optional<Value> given, int64_t fallback) {
    const Value fallbacks = PerAxis(data, fallback);
    return given ? Overwrite(fallbacks, axes, *given) : fallbacks;
  };
  const Value strides = for_all_axes(steps, 1);
  const int64_t whole = WholeAxesMask(data, axes);
  return data.builder().Op("StridedSlice",
                           {data, ClampStarts(data, for_all_axes(starts, 0), strides),
                            for_all_axes(ends, std::numeric_limits<int64_t>::max()), strides},
                           {{"begin_mask", whole}, {"end_mask", whole}});
}

Values Slice(OnnxNode& node) {
  const std::optional<Value> starts = node.InputSince(10, 1, "starts");
  const std::optional<Value> ends = node.InputSince(10, 2, "ends");
  Require(starts && ends, kBadFile, "the starts or the ends are missing");
  const Value axes = node.InputSince(10, 3, "axes").value_or(Positions(DimOf(*starts, 0)));
  return {SliceAxes(node.input(0), axes, *starts, *ends, node.optional_input(4))};
}

// Since opset 18 the last of the equal parts may be shorter.
Value NearlyEqualSizes(Value dim, int64_t count) {
  Builder& builder = dim.builder();
  const Value size = builder.Op("Div", {dim + builder.Int(count - 1), builder.Int(count)});
  Values sizes(count - 1, size);
  sizes.push_back(dim - size * builder.Int(count - 1));
  return builder.Op("Pack", sizes);
}

Values Split(OnnxNode& node) {
  const Value data = node.input(0);
  const int64_t axis = node.Int("axis", 0);
  const int64_t count = node.num_outputs();
  Require(count > 0, kBadFile, "it has no outputs");
  std::optional<Value> sizes = node.InputSince(13, 1, "split");
  if (!sizes && node.opset() >= 18) {
    Require(node.Int("num_outputs") == count, kBadFile, "num_outputs is not the number of outputs");
    sizes = NearlyEqualSizes(DimOf(data, axis), count);
  }
  Builder& builder = node.builder();
  if (!sizes) return builder.MultiOp("Split", {builder.Int(axis), data}, {{"num_split", count}});
  return builder.MultiOp("SplitV", {data, *sizes, builder.Int(axis)}, {{"num_split", count}});
}

Values ConvertConcat(OnnxNode& node) { return {Concat(node.inputs(), node.Int("axis"))}; }

Values Tile(OnnxNode& node) { return {node.Op("Tile", {node.input(0), node.input(1)})}; }

}  // namespace

std::vector<Converter> SlicingConverters() {
  return {
      {"Concat", ConvertConcat},
      {"Slice", Slice},
      {"Split", Split},
      {"Tile", Tile},
  };
}

}  // namespace graphd::runtime::onnx_import
