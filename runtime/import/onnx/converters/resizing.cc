// Ops that change an image's size: by resampling, or by trading positions for channels.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"

namespace graphd::runtime::onnx_import {
namespace {

Value AsDouble(Value value) { return value.builder().Cast(value, DType::kFloat64); }
Value AsInt(Value value) { return value.builder().Cast(value, DType::kInt64); }

// An empty tensor stands for an input that is left out.
std::optional<Value> UnlessEmpty(std::optional<Value> input) {
  return input && input->shape() != Shape{0} ? input : std::nullopt;
}

// With an entry for each axis that the node names.
struct Extents {
  Value sizes;
  Value scales;
};

// The product is rounded to float, so that 10 times 0.7 is 7.
Extents Scaled(Value dims, Value scales) {
  return {AsInt(CastLike(dims, scales) * scales), AsDouble(scales)};
}

Extents Sized(Value dims, Value sizes, std::string_view policy) {
  const Value scales = AsDouble(sizes) / AsDouble(dims);
  if (policy == "stretch") return {sizes, scales};
  const Value scale = ReduceAxes(policy == "not_larger" ? "Min" : "Max", scales, {0});
  return {AsInt(AsDouble(dims) * scale + 0.5), Apply("BroadcastTo", {scale, ShapeOf(dims)})};
}

// Integers are only ever picked, which a double does without loss up to 32 bits.
Value Resample(Value x, Value axes, const Extents& extents, std::optional<Value> roi, bool nearest,
               NamedAttrs attrs) {
  const bool floats = kFloats.contains(x.dtype());
  Require(floats || (nearest && SizeOf(x.dtype()) <= 4), kUnsupported,
          "only floats can be interpolated, and integers of up to 32 bits picked; got {}",
          x.dtype());
  const Value ones = AsDouble(PerAxis(x, 1));
  Values crop = {AsDouble(PerAxis(x, 0)), ones};
  if (roi) {
    const Value bounds = Apply("Reshape", {*roi, x.builder().Ints({2, -1})});
    for (int i = 0; i < 2; ++i) crop[i] = Overwrite(crop[i], axes, Take(bounds, i, 0));
  }
  const Value y = Apply("Resize",
                        {floats ? x : AsDouble(x), Overwrite(ShapeOf(x), axes, extents.sizes),
                         Overwrite(ones, axes, extents.scales), Apply("Pack", crop)},
                        std::move(attrs));
  return CastLike(y, x);
}

// Also Resize of opset 10.
Values Upsample(OnnxNode& node) {
  const Value x = node.input(0);
  const std::optional<Value> scales = node.InputSince(9, 1, "scales");
  Require(scales.has_value(), kBadFile, "the scales are missing");
  const bool nearest = node.Choice("mode", {"nearest", "linear", "bilinear"}) == "nearest";
  return {Resample(x, node.builder().Ints(Iota(0, RankOf(x))), Scaled(ShapeOf(x), *scales), {},
                   nearest,
                   {{"interpolation", std::string(nearest ? "floor" : "linear")},
                    {"alignment", std::string("asymmetric")}})};
}

Values Resize(OnnxNode& node) {
  if (node.opset() < 11) return Upsample(node);
  const Value x = node.input(0);
  const std::vector<int64_t> axes = node.IntList("axes", Iota(0, RankOf(x)));
  const Value positions = WrapNegative(node.builder().Ints(axes), node.builder().Int(RankOf(x)));
  const Value dims = Take(ShapeOf(x), positions, 0);
  const std::optional<Value> roi = UnlessEmpty(node.optional_input(1));
  const std::optional<Value> scales = UnlessEmpty(node.optional_input(2));
  const std::optional<Value> sizes = UnlessEmpty(node.optional_input(3));
  Require(scales || sizes, kBadFile, "either scales or sizes must be given");
  const auto policy =
      node.Choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  const auto mode = node.Choice("mode", {"nearest", "linear", "cubic"});
  const auto rounding =
      node.Choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  const auto alignment =
      node.Choice("coordinate_transformation_mode",
                  {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                   "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"});
  return {Resample(x, positions, sizes ? Sized(dims, *sizes, policy) : Scaled(dims, *scales),
                   alignment == "tf_crop_and_resize" ? roi : std::nullopt, mode == "nearest",
                   {{"interpolation", std::string(mode == "nearest" ? rounding : mode)},
                    {"alignment", std::string(alignment)},
                    {"cubic_coefficient", node.Float("cubic_coeff_a", -0.75F)},
                    {"antialias", node.Flag("antialias")},
                    {"exclude_outside", node.Flag("exclude_outside")},
                    {"extrapolation_value", node.Float("extrapolation_value", 0)}})};
}

// The parts of an image that DepthToSpace and SpaceToDepth rearrange.
struct Blocks {
  explicit Blocks(OnnxNode& node)
      : x(EnsureShape(node.input(0), Shape::OfRank(4))),
        side(node.builder().Int(node.Int("blocksize"))),
        depth_last(node.Choice("mode", {"DCR", "CRD"}) == "DCR") {}

  Value Dim(int axis) const { return DimOf(x, axis); }
  Value Divided(Value dim) const { return Apply("FloorDiv", {dim, side}); }

  Value x;
  Value side;
  bool depth_last;
};

Values DepthToSpace(OnnxNode& node) {
  const Blocks b(node);
  const Value depth = b.Divided(b.Divided(b.Dim(1)));
  const Value moved =
      b.depth_last ? Transpose(WithDims(b.x, {b.Dim(0), b.side, b.side, depth, b.Dim(2), b.Dim(3)}),
                               {0, 3, 4, 1, 5, 2})
                   : Transpose(WithDims(b.x, {b.Dim(0), depth, b.side, b.side, b.Dim(2), b.Dim(3)}),
                               {0, 1, 4, 2, 5, 3});
  return {WithDims(moved, {b.Dim(0), depth, b.Dim(2) * b.side, b.Dim(3) * b.side})};
}

Values SpaceToDepth(OnnxNode& node) {
  const Blocks b(node);
  const Value height = b.Divided(b.Dim(2));
  const Value width = b.Divided(b.Dim(3));
  const Value split = WithDims(b.x, {b.Dim(0), b.Dim(1), height, b.side, width, b.side});
  const Value moved =
      b.depth_last ? Transpose(split, {0, 3, 5, 1, 2, 4}) : Transpose(split, {0, 1, 3, 5, 2, 4});
  return {WithDims(moved, {b.Dim(0), b.Dim(1) * b.side * b.side, height, width})};
}

}  // namespace

std::vector<Converter> ResizingConverters() {
  return {
      {"DepthToSpace", DepthToSpace},
      {"Resize", Resize},
      {"SpaceToDepth", SpaceToDepth},
      {"Upsample", Upsample},
  };
}

}  // namespace graphd::runtime::onnx_import
