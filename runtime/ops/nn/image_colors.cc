// Ops on the colours of images, which have their channels last.

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/graph/kernel_context.h"
#include "runtime/ops/nn/checks.h"

namespace graphd::runtime {
namespace {

template <class T>
using Color = std::array<T, 3>;

template <class T>
Color<T> ToHsv(Color<T> rgb) {
  const auto [red, green, blue] = rgb;
  const auto [least, value] = std::minmax({red, green, blue});
  const T range = value - least;
  const T sixths = red == value     ? (green - blue) / range
                   : green == value ? (blue - red) / range + 2
                                    : (red - green) / range + 4;
  const T hue = range > 0 ? sixths / 6 : 0;
  return {hue < 0 ? hue + 1 : hue, value > 0 ? range / value : 0, value};
}

template <class T>
Color<T> FromHue(T hue, T least, T most) {
  const auto level = [&](T share) { return least + (most - least) * std::clamp<T>(share, 0, 1); };
  const T sixths = 6 * hue;
  return {level(std::abs(sixths - 3) - 1), level(2 - std::abs(sixths - 2)),
          level(2 - std::abs(sixths - 4))};
}

template <class T>
Color<T> ToRgb(Color<T> hsv) {
  return FromHue(hsv[0], (1 - hsv[1]) * hsv[2], hsv[2]);
}

template <class T>
Color<T> WithHueTurned(Color<T> rgb, T turns) {
  const T hue = ToHsv(rgb)[0] + turns;
  return FromHue(hue - std::floor(hue), std::ranges::min(rgb), std::ranges::max(rgb));
}

template <class T>
Color<T> WithSaturationScaled(Color<T> rgb, T factor) {
  const auto [hue, saturation, value] = ToHsv(rgb);
  return ToRgb<T>({hue, std::clamp<T>(saturation * factor, 0, 1), value});
}

void InferColors(InferContext& context) {
  const bool adjusts = context.num_inputs() > 1;
  context.RequireRankAtLeast(0, adjusts ? 3 : 1);
  if (adjusts) context.ShapeOfRank(1, 0);
  const Shape& shape = context.shape(0);
  Require(!shape.has_rank() || Merge({shape.dims().back()}, {3}), kShapeMismatch,
          "the input must have 3 channels, got shape {}", shape);
  LikeFirstInput(context);
}

// `change` takes a colour and the op's amount, if it has one.
template <class Change>
OpDef ColorOp(std::string_view name, std::string_view doc, std::string_view amount, Change change) {
  const auto kernel = [change](KernelContext& context) {
    const Tensor& input = context.input(0);
    Tensor& output = context.AllocateOutput(0);
    const float by = context.num_inputs() > 1 ? context.input(1).scalar<float>() : 0;
    Dispatch<float, double>(input.dtype(), [&]<class T>(T) {
      context.workspace().ForEachRange(input.size() / 3, 5, 64, [&](int64_t i, int64_t end) {
        for (; i < end; ++i) {
          const T* const from = input.data<T>() + 3 * i;
          std::ranges::copy(change(Color<T>{from[0], from[1], from[2]}, T{by}),
                            output.mutable_data<T>() + 3 * i);
        }
      });
    });
  };
  OpDef op{.name = name,
           .doc = doc,
           .inputs = {{"images", kFloats, kT | kOverwrite}},
           .traits = kWidens,
           .infer = InferColors,
           .kernel = kernel};
  if (!amount.empty()) op.inputs.push_back({amount, {DType::kFloat32}});
  return op;
}

std::vector<Value> ExpandContrast(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const Value x = WidenFloat(expansion.input(0));
  const Value factor = builder.Cast(OfRank(expansion.input(1), 0), x.dtype());
  const Value mean = builder.Op("Mean", {x, builder.Ints({-3, -2})}, {{"keep_dims", true}});
  return {builder.Cast((x - mean) * factor + mean, expansion.input(0).dtype())};
}

const RegisterOps kOps{
    ColorOp("RGBToHSV", "Hue, saturation and value, each from 0 to 1.", "",
            [](auto rgb, auto) { return ToHsv(rgb); }),
    ColorOp("HSVToRGB", "The inverse of RGBToHSV.", "", [](auto hsv, auto) { return ToRgb(hsv); }),
    ColorOp("AdjustHue", "Turns the hue of red, green and blue by a fraction of the circle.",
            "delta", [](auto rgb, auto turns) { return WithHueTurned(rgb, turns); }),
    ColorOp("AdjustSaturation", "Scales the saturation of red, green and blue.", "scale",
            [](auto rgb, auto factor) { return WithSaturationScaled(rgb, factor); }),
    {.name = "AdjustContrastv2",
     .doc = "Scales each pixel's distance from the mean of its channel in its image.",
     .inputs = {{"images", kFloats}, {"contrast_factor", {DType::kFloat32}}},
     .expand = ExpandContrast},
};

}  // namespace
}  // namespace graphd::runtime
