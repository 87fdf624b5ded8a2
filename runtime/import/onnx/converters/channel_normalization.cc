// The normalisations of images, which have parameters by channel.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/images.h"

namespace graphd::runtime::onnx_import {
namespace {

// The mean and the variance of each channel.
std::pair<Value, Value> BatchMoments(Value x) {
  Builder& builder = x.builder();
  std::vector<int64_t> axes = Iota(1, RankOf(x));
  if (!axes.empty()) axes[0] = 0;
  const Value mean = builder.Op("Mean", {x, builder.Ints(axes)});
  const Value squares = builder.Op("SquaredDifference", {x, AlongChannels(mean, x)});
  return {mean, builder.Op("Mean", {squares, builder.Ints(axes)})};
}

// With constant statistics this is one factor and one offset, which a convolution absorbs.
Values BatchNormalization(OnnxNode& node) {
  const Value x = node.input(0);
  const bool training = node.Flag("training_mode");
  const bool by_channel = node.Flag("spatial", true);
  const double momentum = node.Float("momentum", 0.9F);
  Require(training || !node.has_output(1), kUnsupported, "statistics need training_mode");
  const std::pair stored(CastLike(node.input(3), x), CastLike(node.input(4), x));
  const auto [mean, variance] = training ? BatchMoments(x) : stored;
  const Value scale =
      CastLike(node.input(1), x) / node.Op("Sqrt", {variance + node.Float("epsilon", 1e-5F)});
  const Value shift = CastLike(node.input(2), x) - mean * scale;
  const Value y =
      by_channel ? x * AlongChannels(scale, x) + AlongChannels(shift, x) : x * scale + shift;
  if (!training) return {y};
  return {y, CastLike(stored.first * momentum + mean * (1 - momentum), node.input(3)),
          CastLike(stored.second * momentum + variance * (1 - momentum), node.input(4))};
}

// Gives each of an image's groups of channels a mean of 0 and a variance of 1. The result is shaped
// [batch, groups, the rest].
Value Standardized(OnnxNode& node, Value x, Value groups) {
  const Value size = node.Op("Prod", {DimsOf(x, Iota(1, RankOf(x))), node.builder().Int(0)});
  const Value shape = node.Op("Pack", {DimOf(x, 0), groups, node.Op("FloorDiv", {size, groups})});
  return node.Op("LayerNorm", {node.Op("Reshape", {x, shape}), ScalarLike(x, 1), ScalarLike(x, 0)},
                 {{"epsilon", node.Float("epsilon", 1e-5F)}});
}

Value ScaledAndShifted(OnnxNode& node, Value x) {
  return x * AlongChannels(node.input(1), x) + AlongChannels(node.input(2), x);
}

Values InstanceNormalization(OnnxNode& node) {
  const Value x = node.input(0);
  const Value rows = ScaledAndShifted(node, Standardized(node, x, DimOf(x, 1)));
  return {node.Op("Reshape", {rows, ShapeOf(x)})};
}

Values GroupNormalization(OnnxNode& node) {
  const Value x = node.input(0);
  node.Disregard("stash_type");  // Statistics are never taken in less than float.
  const Value rows = Standardized(node, x, node.builder().Int(node.Int("num_groups")));
  // Before opset 21 the parameters go by group.
  if (node.opset() < 21) return {node.Op("Reshape", {ScaledAndShifted(node, rows), ShapeOf(x)})};
  return {ScaledAndShifted(node, node.Op("Reshape", {rows, ShapeOf(x)}))};
}

// The window runs along the channels, so they and the positions change places for it.
Values Lrn(OnnxNode& node) {
  const Value x = node.input(0);
  const int64_t size = node.Int("size");
  const Value squares = Transpose(MergeAxes(x * x, {1, 2, RankOf(x)}), {0, 2, 1});
  const Value means = node.Op("Pool", {squares},
                              {{"reduction", std::string("padded_mean")},
                               {"ksize", std::vector{size}},
                               {"padding", std::string("SAME")}});
  const Value base =
      node.Op("Reshape", {Transpose(means, {0, 2, 1}), ShapeOf(x)}) * node.Float("alpha", 1e-4F) +
      node.Float("bias", 1);
  return {x * node.Op("Pow", {base, ScalarLike(x, -node.Float("beta", 0.75F))})};
}

}  // namespace

std::vector<Converter> ChannelNormalizationConverters() {
  return {
      {"BatchNormalization", BatchNormalization, kWidened},
      {"GroupNormalization", GroupNormalization, kWidened},
      {"InstanceNormalization", InstanceNormalization, kWidened},
      {"LRN", Lrn, kWidened},
  };
}

}  // namespace graphd::runtime::onnx_import
