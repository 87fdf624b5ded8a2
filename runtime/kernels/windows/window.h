#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <array>
#include <cstdint>

// The geometry of a window that slides over images. A pixel is one position of one image, and
// pixels are numbered in row-major order through the batch. A tap is one position of the window.
namespace graphd::kernels {

inline constexpr int kWindowAxes = 3;

struct Interval {
  int64_t first;
  int64_t count;

  int64_t end() const { return first + count; }
};

// Bit i says whether position `first + i` lies in [0, extent).
inline uint32_t LiveBits(int64_t first, int64_t extent) {
  const auto below = [&](int64_t end) {
    return (uint64_t{1} << std::clamp<int64_t>(end - first, 0, 32)) - 1;
  };
  return below(extent) & ~below(0);
}

struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;
  int64_t pad_after = 0;

  int64_t span() const { return (size - 1) * dilation + 1; }
  // Where the first tap of an output position lies in the input.
  int64_t Start(int64_t position) const { return position * stride - pad_before; }
  // The taps of an output position that lie in [low, high).
  Interval TapsWithin(int64_t position, int64_t low, int64_t high) const;
};

// Adjacent outputs along the last axis, whose windows all have the same taps within the input.
struct WindowRun {
  int64_t output;  // The first pixel.
  int64_t count;
  std::array<int64_t, kWindowAxes> position;  // Of the first pixel, in its image.
  std::array<int64_t, kWindowAxes> taps;      // How many are within the input.
  int64_t tap;                                // The first of those.
  int64_t input;                              // The pixel under it.

  int64_t live_taps() const { return taps[0] * taps[1] * taps[2]; }
};

// Images of fewer axes have leading ones of size 1.
struct Window {
  std::array<WindowAxis, kWindowAxes> axes;

  int64_t taps() const { return axes[0].size * axes[1].size * axes[2].size; }
  int64_t inputs() const { return axes[0].input * axes[1].input * axes[2].input; }
  int64_t outputs() const { return axes[0].output * axes[1].output * axes[2].output; }
  // Whether each output pixel sees just the input pixel of the same number.
  bool IsPointwise() const;
  // Whether the images have only the last two axes, in effect.
  bool IsPlanar() const;

  // Covers the output pixels [begin, end), in order.
  void ForEachRun(int64_t begin, int64_t end,
                  absl::FunctionRef<void(const WindowRun&)> visit) const;

  // Calls `visit(pixel, tap)` with the start of each line of taps, along the last axis, that the
  // first window of a run has within the input.
  template <class Visitor>
  [[gnu::always_inline]] void ForEachLine(const WindowRun& run, Visitor visit) const {
    for (int64_t i = 0; i < run.taps[0]; ++i) {
      for (int64_t j = 0; j < run.taps[1]; ++j) {
        const int64_t lines = i * axes[0].dilation * axes[1].input + j * axes[1].dilation;
        visit(run.input + lines * axes[2].input, run.tap + (i * axes[1].size + j) * axes[2].size);
      }
    }
  }
};

}  // namespace graphd::kernels
