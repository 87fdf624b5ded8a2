// Normalisation of each channel of [batch, height, width, channels] by its neighbours.

#include "runtime/ops/nn/checks.h"

namespace graphd::runtime {
namespace {

const Attr<int64_t> kRadius{"depth_radius", 5};
const Attr<double> kBias{"bias", 1.0};
const Attr<double> kAlpha{"alpha", 1.0};
const Attr<double> kBeta{"beta", 0.5};

// A product with a band of ones, which is faster than sliding a window along so short an axis.
Value SumOfNeighbours(const Expansion& expansion, Value image) {
  Builder& builder = expansion.builder();
  const int64_t radius = expansion.attr(kRadius);
  Require(radius >= 0, kBadAttribute, "'depth_radius' cannot be negative, got {}", radius);
  const Value channels = builder.Op("Range", {builder.Int(0), DimOf(image, 3), builder.Int(1)});
  const Value distances =
      builder.Op("Abs", {builder.Op("ExpandDims", {channels, builder.Int(1)}) - channels});
  const Value band = builder.Op("LessEqual", {distances, builder.Int(radius)});
  return builder.Op("BatchMatMulV2", {image, builder.Cast(band, image.dtype())});
}

Value Energy(const Expansion& expansion, Value x) {
  return SumOfNeighbours(expansion, x * x) * expansion.attr(kAlpha) + expansion.attr(kBias);
}

Value Damping(const Expansion& expansion, Value energy) {
  Builder& builder = expansion.builder();
  const double beta = expansion.attr(kBeta);
  if (beta == 0.5) return builder.Op("Rsqrt", {energy});
  if (beta == 1) return builder.Op("Reciprocal", {energy});
  return builder.Op("Exp", {builder.Op("Log", {energy}) * -beta});
}

std::vector<Value> ExpandForward(Expansion& expansion) {
  const Value x = WidenFloat(OfRank(expansion.input(0), 4));
  const Value y = x * Damping(expansion, Energy(expansion, x));
  return {expansion.builder().Cast(y, expansion.input(0).dtype())};
}

std::vector<Value> ExpandGradient(Expansion& expansion) {
  const Value x = WidenFloat(OfRank(expansion.input(1), 4));
  const Value gradient = WidenFloat(ShapedLike(expansion.input(0), x));
  const Value y = WidenFloat(ShapedLike(expansion.input(2), x));
  const Value energy = Energy(expansion, x);
  const Value through_neighbours = SumOfNeighbours(expansion, gradient * y / energy) * x *
                                   (2 * expansion.attr(kAlpha) * expansion.attr(kBeta));
  return {expansion.builder().Cast(gradient * Damping(expansion, energy) - through_neighbours,
                                   expansion.input(0).dtype())};
}

const RegisterOps kOps{
    {.name = "LRN",
     .doc = "x / (bias + alpha s) ^ beta, where s sums the squares within `depth_radius` channels.",
     .inputs = {{"input", kFloats}},
     .attrs = {&kRadius, &kBias, &kAlpha, &kBeta},
     .expand = ExpandForward},
    {.name = "LRNGrad",
     .doc = "The gradient of LRN's input.",
     .inputs = {{"input_grads", kFloats, kT},
                {"input_image", kFloats, kT},
                {"output_image", kFloats, kT}},
     .attrs = {&kRadius, &kBias, &kAlpha, &kBeta},
     .expand = ExpandGradient},
};

}  // namespace
}  // namespace graphd::runtime
