// Resizing of [batch, height, width, channels] with filters that widen as an image shrinks.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/pacer.h"
#include "runtime/kernels/resampling/image_taps.h"
#include "runtime/ops/nn/resize_rules.h"

namespace graphd::runtime {
namespace {

const Attr<std::string> kKernelType{"kernel_type", "lanczos3"};
const Attr<bool> kAntialias{"antialias", true};

// An even function, which is zero past its radius.
struct Filter {
  std::string_view name;
  float radius;
  double (*weight)(double distance);
};

template <int kRadius>
double Lanczos(double distance) {
  const double angle = std::numbers::pi * distance;
  return distance <= 1e-3 ? 1
                          : kRadius * std::sin(angle) * std::sin(angle / kRadius) / (angle * angle);
}

// The family of Mitchell and Netravali.
double Cubic(double x, double b, double c) {
  if (x < 1) return (((12 - 9 * b - 6 * c) * x + 12 * b + 6 * c - 18) * x * x + 6 - 2 * b) / 6;
  return (((-(b + 6 * c) * x + 6 * b + 30 * c) * x - 12 * b - 48 * c) * x + 8 * b + 24 * c) / 6;
}

constexpr Filter kFilters[] = {
    {"lanczos1", 1, Lanczos<1>},
    {"lanczos3", 3, Lanczos<3>},
    {"lanczos5", 5, Lanczos<5>},
    {"gaussian", 1.5, [](double x) { return x < 1.5 ? std::exp(-2 * x * x) : 0; }},
    {"box", 0.5, [](double x) { return x < 0.5 ? 1 : 0.5; }},
    {"triangle", 1, [](double x) { return 1 - x; }},
    {"keyscubic", 2, [](double x) { return Cubic(x, 0, 0.5); }},
    {"mitchellcubic", 2, [](double x) { return Cubic(x, 1.0 / 3, 1.0 / 3); }},
};

const Filter& FilterNamed(std::string_view name) {
  const Filter* const found = std::ranges::find(kFilters, name, &Filter::name);
  Require(found != std::end(kFilters), kBadAttribute, "unknown kernel_type '{}'", name);
  return *found;
}

kernels::Taps FilterTaps(const KernelContext& context, int axis, int64_t input, int64_t output) {
  const Filter& filter = FilterNamed(context.attr(kKernelType));
  const float scale = context.input(2).data<float>()[axis - 1];
  Require(scale > 0, kBadValue, "scales must be positive, got {}", scale);
  const float step = 1 / scale;
  const float shift = -step * context.input(3).data<float>()[axis - 1];
  const float stretch = context.attr(kAntialias) ? std::max(step, 1.0F) : 1;
  const float reach = filter.radius * stretch;
  const auto count = static_cast<int64_t>(std::min<double>(2 * std::ceil(reach) + 2, input));
  kernels::Taps taps = kernels::ZeroTaps(output, count, context.workspace());
  kernels::Pacer pacer(context.workspace());
  for (int64_t i = 0; i < output; ++i, pacer.Step()) {
    const float center = (static_cast<float>(i) + 0.5F) * step + shift;
    if (!(center >= 0 && center <= static_cast<float>(input))) continue;
    const auto first =
        static_cast<int64_t>(std::clamp<double>(std::floor(center - reach), 0, input - count));
    const std::span weights(taps.weights.mutable_data<double>() + i * count, count);
    double total = 0;
    for (int64_t k = 0; k < count; ++k, pacer.Step()) {
      taps.positions.mutable_data<int64_t>()[i * count + k] = first + k;
      const float distance =
          std::abs(static_cast<float>(first + k) + 0.5F - center) * (1 / stretch);
      total += weights[k] = distance <= filter.radius ? filter.weight(distance) : 0;
    }
    for (double& weight : weights) weight = total != 0 ? weight / total : 0;
  }
  return taps;
}

OpDef FilterOp(std::string_view name, std::string_view doc, bool backward) {
  const auto infer = [backward](InferContext& context) {
    FilterNamed(context.attr(kKernelType));
    RequireInputShape(context, 2, "scale", {2});
    RequireInputShape(context, 3, "translation", {2});
    AddResized(context, DType::kFloat32, backward ? OriginalSize(context) : NewSize(context));
  };
  const auto kernel = [backward](KernelContext& context) {
    ResampleImages(context, backward, [&](int axis, int64_t input, int64_t output) {
      return FilterTaps(context, axis, input, output);
    });
  };
  constexpr TypeSet kFloat32{DType::kFloat32};
  return {
      .name = name,
      .doc = doc,
      .inputs = {backward ? Arg{"grads", kFloat32} : Arg{"images", kNumbers},
                 backward ? Arg{"original_image", kFloat32, kShapeOnly} : Arg{"size", kIndexTypes},
                 {"scale", kFloat32},
                 {"translation", kFloat32}},
      .attrs = {&kKernelType, &kAntialias},
      .infer = infer,
      .kernel = kernel};
}

const RegisterOps kOps{
    FilterOp("ScaleAndTranslate", "Scales and moves images, through the filter `kernel_type`.",
             false),
    FilterOp("ScaleAndTranslateGrad", "The gradient of ScaleAndTranslate's images.", true),
};

}  // namespace
}  // namespace graphd::runtime
