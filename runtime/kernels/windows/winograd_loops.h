#pragma once

#include <cstdint>

#include "runtime/kernels/products/gemm.h"
#include "runtime/kernels/windows/finish.h"
#include "runtime/kernels/windows/window.h"

// The three transforms of Winograd's method, each along the channels. The input's fill a vector.
namespace graphd::kernels::winograd {

inline constexpr int kSide = 6;
inline constexpr int kPoints = kSide * kSide;

constexpr int64_t OutputSide(int64_t filter_side) { return kSide + 1 - filter_side; }

// The pixels of a dense image that belong to one tile.
struct Square {
  int64_t corner;  // An offset, which may be in the padding.
  int64_t line_stride;
  int64_t channels;
  // A bit for each that lies within the image.
  uint32_t live_rows;
  uint32_t live_columns;
};

// A few vectors of the filter's columns, for some of the input's channels.
struct Taps {
  const float* const* vectors;  // Each at the first tap and channel.
  int64_t count;
  int64_t channels;
  int64_t channel_stride;
  int64_t tap_stride;
};

// A tile's points are a matrix of kPoints x channels.
struct Loops {
  void (*input)(const float* image, const Square&, Matrix<float> points);
  // Returns whether the tile was finite before `finish`, of which it leaves out the activation.
  bool (*output)(Matrix<const float> points, const Square&, Interval channels,
                 const Finish<float>& finish, float* image);
  // Makes one row of points. `points` has the first channel of each of those.
  void (*filter)(const Taps&, int row, Matrix<float> points, int64_t channel_stride);
};

// Those of the best target that the processor has, for a side of 3 or 5.
const Loops& BestLoops(int64_t filter_side);

}  // namespace graphd::kernels::winograd
