#include "runtime/kernels/resampling/taps.h"

#include <algorithm>
#include <cmath>

namespace graphd::kernels {
namespace {

// Where an output position lies in the input.
double Source(Alignment alignment, const ResizedAxis& axis, double position) {
  const auto last = static_cast<double>(axis.input - 1);
  const auto steps = static_cast<double>(axis.output - 1);
  const double centered = (position + 0.5) / axis.scale - 0.5;
  switch (alignment) {
    case Alignment::kHalfPixel:
      return centered;
    case Alignment::kHalfPixelSymmetric:
      return centered + (axis.input - axis.output / axis.scale) / 2;
    case Alignment::kPytorchHalfPixel:
      return steps > 0 ? centered : 0;
    case Alignment::kAlignCorners:
      return steps > 0 ? position * last / steps : 0;
    case Alignment::kAsymmetric:
      return position / axis.scale;
    case Alignment::kTfHalfPixelForNn:
      return (position + 0.5) / axis.scale;
    case Alignment::kTfCropAndResize:
      break;
  }
  const double length = (axis.crop_end - axis.crop_begin) * last;
  return axis.crop_begin * last + (steps > 0 ? position * length / steps : length / 2);
}

// A scale is a rounded quotient, so a source that should be whole or a half may just miss that.
double Nearest(Interpolation interpolation, double source) {
  const double half = std::round(2 * source) / 2;
  if (std::abs(source - half) <= 0x1p-23 * std::min(std::abs(source) + 1, 1024.0)) source = half;
  if (interpolation == Interpolation::kRoundPreferFloor) return std::ceil(source - 0.5);
  if (interpolation == Interpolation::kRoundPreferCeil) return std::floor(source + 0.5);
  return interpolation == Interpolation::kFloor ? std::floor(source) : std::ceil(source);
}

double Weight(const ResizeMethod& method, double distance) {
  if (method.interpolation == Interpolation::kLinear) return std::max(1 - distance, 0.0);
  const double a = method.cubic_coefficient;
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (distance - 1) * (distance - 2) * (distance - 2) : 0;
}

bool IsNearest(const ResizeMethod& method) { return method.interpolation < Interpolation::kLinear; }

class TapFinder {
 public:
  TapFinder(const ResizeMethod& method, const ResizedAxis& axis)
      : method_(method),
        axis_(axis),
        last_(static_cast<double>(axis.input - 1)),
        narrowing_(method.antialias ? std::clamp(axis.scale, 0.5 / axis.input, 1.0) : 1) {}

  int64_t count() const {
    if (IsNearest(method_)) return 1;
    const int radius = method_.interpolation == Interpolation::kLinear ? 1 : 2;
    return 2 * static_cast<int64_t>(std::ceil(radius / narrowing_));
  }

  void Find(int64_t output, std::span<int64_t> positions, std::span<double> weights) const {
    const double source = Source(method_.alignment, axis_, static_cast<double>(output));
    if (method_.alignment == Alignment::kTfCropAndResize && !(source >= 0 && source <= last_)) {
      std::ranges::fill(positions, -1);
      std::ranges::fill(weights, 0);
    } else if (IsNearest(method_)) {
      positions[0] = Clamped(Nearest(method_.interpolation, source));
      weights[0] = 1;
    } else {
      Weigh(source, positions, weights);
    }
  }

 private:
  // Takes NaN too.
  int64_t Clamped(double position) const {
    return position > 0 ? std::min(static_cast<int64_t>(std::min(position, last_)), axis_.input - 1)
                        : 0;
  }

  void Weigh(double source, std::span<int64_t> positions, std::span<double> weights) const {
    const double first = std::floor(source) + 1 - 0.5 * positions.size();
    double total = 0;
    for (size_t k = 0; k < positions.size(); ++k) {
      const double position = first + k;
      const bool dropped = method_.exclude_outside && (position < 0 || position > last_);
      positions[k] = Clamped(position);
      total += weights[k] = dropped ? 0 : Weight(method_, std::abs(position - source) * narrowing_);
    }
    for (double& weight : weights) weight /= total;
  }

  const ResizeMethod& method_;
  const ResizedAxis& axis_;
  const double last_;
  const double narrowing_;
};

}  // namespace

Taps FindResizeTaps(const ResizeMethod& method, const ResizedAxis& axis,
                    const Workspace& workspace) {
  const TapFinder finder(method, axis);
  const int64_t count = finder.count();
  Taps taps{Tensor::Allocate(DType::kInt64, {axis.output, count}, workspace.account()),
            Tensor::Allocate(DType::kFloat64, {axis.output, count}, workspace.account())};
  workspace.ForEachRange(axis.output, 5.0 * count, 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      finder.Find(i, std::span(taps.positions.mutable_data<int64_t>() + i * count, count),
                  std::span(taps.weights.mutable_data<double>() + i * count, count));
    }
  });
  return taps;
}

bool ChangesNothing(const ResizeMethod& method, const ResizedAxis& axis) {
  const bool crops = method.alignment == Alignment::kTfCropAndResize &&
                     (axis.crop_begin != 0 || axis.crop_end != 1);
  return axis.input == axis.output && axis.scale == 1 && !crops;
}

}  // namespace graphd::kernels
