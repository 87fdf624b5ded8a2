#include "runtime/kernels/resampling/image_taps.h"

#include <algorithm>
#include <cmath>

#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/kernels/pacer.h"

namespace graphd::kernels {
namespace {

float StepOf(int64_t input, int64_t output, bool align_corners) {
  const int64_t inset = align_corners && output > 1 ? 1 : 0;
  return static_cast<float>(input - inset) / static_cast<float>(output - inset);
}

// Keys' kernel, for a distance of at most 2.
double CubicWeight(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a;
}

// Positions may still lie outside the input.
void FindCubicTaps(float center, bool half_pixel_centers, int64_t input, int64_t* positions,
                   double* weights) {
  constexpr float kSteps = 1024;  // TensorFlow looks the weights up in a table.
  const float below = std::floor(center);
  const double fraction = std::nearbyint((center - below) * kSteps) / kSteps;
  double total = 0;
  for (int k = 0; k < 4; ++k) {
    positions[k] = static_cast<int64_t>(below) + k - 1;
    const bool dropped = half_pixel_centers && (positions[k] < 0 || positions[k] >= input);
    weights[k] =
        dropped ? 0 : CubicWeight(std::abs(k - 1 - fraction), half_pixel_centers ? -0.5 : -0.75);
    total += weights[k];
  }
  for (int k = 0; k < 4; ++k) weights[k] /= total;
}

}  // namespace

Taps ZeroTaps(int64_t rows, int64_t count, const Workspace& workspace) {
  return {Zeros(DType::kInt64, {rows, count}, workspace),
          Zeros(DType::kFloat64, {rows, count}, workspace)};
}

Taps FindImageTaps(const ImageResizing& resizing, int64_t input, int64_t output,
                   const Workspace& workspace) {
  const int64_t count = resizing.filter == ImageFilter::kNearest    ? 1
                        : resizing.filter == ImageFilter::kBilinear ? 2
                                                                    : 4;
  const float scale = StepOf(input, output, resizing.align_corners);
  const float half = resizing.half_pixel_centers ? 0.5F : 0.0F;
  Taps taps = ZeroTaps(output, count, workspace);
  Pacer pacer(workspace);
  for (int64_t i = 0; i < output; ++i, pacer.Step(count)) {
    int64_t* const positions = taps.positions.mutable_data<int64_t>() + i * count;
    double* const weights = taps.weights.mutable_data<double>() + i * count;
    const float scaled = (static_cast<float>(i) + half) * scale;
    const float center = scaled - half;
    if (resizing.filter == ImageFilter::kNearest) {
      positions[0] = static_cast<int64_t>(resizing.align_corners ? std::round(scaled) : scaled);
      weights[0] = 1;
    } else if (resizing.filter == ImageFilter::kBilinear) {
      positions[0] = static_cast<int64_t>(std::floor(center));
      positions[1] = static_cast<int64_t>(std::ceil(center));
      weights[1] = center - std::floor(center);
      weights[0] = 1 - weights[1];
    } else {
      FindCubicTaps(center, resizing.half_pixel_centers, input, positions, weights);
    }
    for (int k = 0; k < count; ++k) positions[k] = std::clamp<int64_t>(positions[k], 0, input - 1);
  }
  return taps;
}

Taps FindAreaTaps(int64_t input, int64_t output, bool align_corners, const Workspace& workspace) {
  const float scale = StepOf(input, output, align_corners);
  const auto count = static_cast<int64_t>(std::ceil(scale)) + 1;
  Taps taps = ZeroTaps(output, count, workspace);
  Pacer pacer(workspace);
  for (int64_t i = 0, at = 0; i < output; ++i) {
    const double low = static_cast<float>(i) * scale;
    const double high = static_cast<float>(i + 1) * scale;
    for (int64_t k = 0; k < count; ++k, ++at, pacer.Step()) {
      const double pixel = std::floor(low) + k;
      const double shared = std::min(high, pixel + 1) - std::max(low, pixel);
      taps.positions.mutable_data<int64_t>()[at] =
          std::min(static_cast<int64_t>(shared > 0 ? pixel : low), input - 1);
      taps.weights.mutable_data<double>()[at] = std::max(shared, 0.0) / scale;
    }
  }
  return taps;
}

Taps AdjointTaps(const Taps& taps, int64_t input, const Workspace& workspace) {
  const std::span<const int64_t> sources = taps.positions.values<int64_t>();
  Tensor tally = Zeros(DType::kInt64, {input}, workspace);
  const std::span readers(tally.mutable_data<int64_t>(), input);
  Pacer pacer(workspace);
  for (size_t tap = 0; tap < sources.size(); ++tap, pacer.Step()) ++readers[sources[tap]];
  const int64_t count = std::ranges::max(readers);
  Taps adjoint = ZeroTaps(input, count, workspace);
  int64_t* const positions = adjoint.positions.mutable_data<int64_t>();
  for (int64_t at = 0; at < input * count; ++at, pacer.Step()) positions[at] = -1;
  for (int64_t tap = std::ssize(sources) - 1; tap >= 0; --tap, pacer.Step()) {
    const int64_t at = sources[tap] * count + --readers[sources[tap]];
    positions[at] = tap / taps.positions.dim(1);
    adjoint.weights.mutable_data<double>()[at] = taps.weights.data<double>()[tap];
  }
  // Spare taps have no weight, and read what their row reads anyway.
  for (int64_t at = 0; at < input * count; ++at, pacer.Step()) {
    if (positions[at] < 0) positions[at] = positions[at - at % count];
  }
  return adjoint;
}

}  // namespace graphd::kernels
