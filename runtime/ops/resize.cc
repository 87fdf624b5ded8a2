// Resampling along any axes. The attributes have the meanings that ONNX gives them.

#include "runtime/kernels/resampling/resize.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runtime/graph/kernel_context.h"
#include "runtime/ops/array_rules.h"

namespace graphd::runtime {
namespace {

enum Input { kInput, kSizes, kScales, kCrop };

const Attr<std::string> kInterpolation{"interpolation", "linear"};
const Attr<std::string> kAlignment{"alignment", "half_pixel"};
const Attr<double> kCubicCoefficient{"cubic_coefficient", -0.75};
const Attr<bool> kAntialias{"antialias", false};
const Attr<bool> kExcludeOutside{"exclude_outside", false};
const Attr<double> kExtrapolation{"extrapolation_value", 0.0};

// `names` are in the order of the enumeration.
template <class Enum>
Enum Named(std::string_view name, std::initializer_list<std::string_view> names) {
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end()) {
    Fail(kBadAttribute, "expected one of {}, got '{}'", fmt::to_string(fmt::join(names, ", ")),
         name);
  }
  return static_cast<Enum>(found - names.begin());
}

template <class Context>
kernels::ResizeMethod MethodOf(const Context& context) {
  return {Named<kernels::Interpolation>(
              context.attr(kInterpolation),
              {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "linear", "cubic"}),
          Named<kernels::Alignment>(
              context.attr(kAlignment),
              {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
               "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}),
          context.attr(kCubicCoefficient),
          context.attr(kAntialias),
          context.attr(kExcludeOutside),
          context.attr(kExtrapolation)};
}

void InferResize(InferContext& context) {
  MethodOf(context);
  const Shape input = ShapeWithEntryPerAxis(context, kInput, kSizes);
  ShapeWithEntryPerAxis(context, kInput, kScales);
  const Shape crop{2, input.has_rank() ? input.rank() : kUnknownDim};
  Require(Merge(context.shape(kCrop), crop).has_value(), kShapeMismatch,
          "the crop must be of shape {}, got {}", crop, context.shape(kCrop));
  const Shape sizes = SpelledShape(context, kSizes);
  context.AddOutput(context.dtype(kInput), sizes.has_rank() ? sizes : RankOnly(input));
}

void Resize(KernelContext& context) {
  const Tensor& input = context.input(kInput);
  Require(input.size() > 0, kBadSize, "cannot resize shape {} to {}", input.shape(),
          context.output_shape(0));
  const auto crop = context.input(kCrop).values<double>();
  std::vector<kernels::ResizedAxis> axes;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const double scale = context.input(kScales).values<double>()[axis];
    Require(scale > 0 && std::isfinite(scale), kBadValue, "scales must be positive, got {}", scale);
    axes.push_back({input.dim(axis), context.output_shape(0)[axis], scale, crop[axis],
                    crop[input.rank() + axis]});
  }
  context.SetOutput(0, kernels::Resize(input, MethodOf(context), axes, context.workspace()));
}

const RegisterOps kOps{
    {.name = "Resize",
     .doc = "Resamples each axis to a size at a scale: the nearest element, linear or cubic.",
     .inputs = {{"input", kFloats, kT | kStrided},
                {"sizes", kIndexTypes},
                {"scales", {DType::kFloat64}},
                {"crop", {DType::kFloat64}}},
     .attrs = {&kInterpolation, &kAlignment, &kCubicCoefficient, &kAntialias, &kExcludeOutside,
               &kExtrapolation},
     .traits = kWidens,
     .infer = InferResize,
     .kernel = Resize},
};

}  // namespace
}  // namespace graphd::runtime
