// Ops that add elements at the ends of axes, or cut them off.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"

namespace graphd::runtime::onnx_import {
namespace {

// How many elements each axis gains at its start and at its end, as int64 vectors.
struct Margins {
  Value before;
  Value after;
};

Value AtLeastZero(Value x) { return Apply("Maximum", {x, ZeroLike(x)}); }

// Applies the margins that are negative.
Value Crop(Value data, Margins margins) {
  if (IsKnownNonNegative(margins.before) && IsKnownNonNegative(margins.after)) return data;
  const Value start = AtLeastZero(-margins.before);
  return Apply("Slice", {data, start, ShapeOf(data) - start - AtLeastZero(-margins.after)});
}

// Growing comes first, so that a cut may reach into what the other end gains.
Value PadWith(Value fill, Value data, Margins margins) {
  const Value pairs = Apply("Pack", {margins.before, margins.after}, {{"axis", int64_t{1}}});
  return Crop(Apply("PadV2", {data, AtLeastZero(pairs), fill}), margins);
}

// Maps positions that may lie outside an axis of `size` to the ones that they copy.
Value SourcesOf(Value positions, Value size, std::string_view mode) {
  const Value last = size - 1;
  if (mode == "edge") return Apply("Minimum", {AtLeastZero(positions), last});
  const Value period = Apply("Maximum", {mode == "wrap" ? size : last * 2, ScalarLike(size, 1)});
  const Value phase = Apply("FloorMod", {positions, period});
  return mode == "wrap" ? phase : Apply("Minimum", {phase, period - phase});
}

Value PadFromWithin(std::string_view mode, Value data, Margins margins) {
  const int rank = RankOf(data);
  data = Crop(data, margins);
  for (int axis = 0; axis < rank; ++axis) {
    const Value before = AtLeastZero(Take(margins.before, axis, 0));
    const Value growth = before + AtLeastZero(Take(margins.after, axis, 0));
    if (KnownInts(growth) == std::vector<int64_t>{0}) continue;
    const Value size = DimOf(data, axis);
    data = Take(data, SourcesOf(Positions(size + growth) - before, size, mode), axis);
  }
  return data;
}

Margins OnAllAxes(Value data, std::optional<Value> axes, Margins margins) {
  if (!axes) return margins;
  const Value zeros = PerAxis(data, 0);
  return {Overwrite(zeros, *axes, margins.before), Overwrite(zeros, *axes, margins.after)};
}

Values Pad(OnnxNode& node) {
  const std::string_view mode = node.Choice("mode", {"constant", "edge", "reflect", "wrap"});
  const Value data = node.input(0);
  const std::optional<Value> pads = node.InputSince(11, 1, "pads");
  const std::optional<Value> fill = node.InputSince(11, 2, "value");
  Require(pads.has_value(), kBadFile, "the pads are missing");
  const Value sides = node.Op("Reshape", {*pads, node.builder().Ints({2, -1})});
  const Margins margins =
      OnAllAxes(data, node.optional_input(3), {Take(sides, 0, 0), Take(sides, 1, 0)});
  if (mode != "constant") return {PadFromWithin(mode, data, margins)};
  return {PadWith(fill ? CastLike(AsScalar(*fill), data) : ZeroLike(data), data, margins)};
}

Values CenterCropPad(OnnxNode& node) {
  const Value data = node.input(0);
  const Value dims = ShapeOf(data);
  const Value given = CastLike(node.input(1), dims);
  const std::optional<Value> axes = node.Constant("axes");
  const Value growth = (axes ? Overwrite(dims, *axes, given) : given) - dims;
  const Value before = node.Op("Div", {growth, node.builder().Int(2)});
  return {PadWith(ZeroLike(data), data, {before, growth - before})};
}

}  // namespace

std::vector<Converter> PaddingConverters() {
  return {
      {"CenterCropPad", CenterCropPad},
      {"Pad", Pad},
  };
}

}  // namespace graphd::runtime::onnx_import
