#pragma once

#include "runtime/kernels/products/gemm_loops.h"
#include "runtime/kernels/products/packed_weights.h"
#include "runtime/kernels/windows/window.h"
#include "runtime/kernels/windows/winograd_loops.h"

namespace graphd::kernels::winograd {

// Of each tap: up to here, all points of a filter fit in the second-level cache.
inline constexpr int64_t kMostKeptWeights = 4096;

// A matrix for each of some points.
class Planes {
 public:
  Planes(int64_t count, int64_t rows, int64_t columns, const Workspace& workspace)
      : row_(RoundUp(columns, kLine)),
        plane_((rows * row_) | kLine),
        buffer_(workspace.Scratch(count * plane_ * sizeof(float))) {}

  Matrix<float> Plane(int64_t index) const { return {buffer_.as<float>() + index * plane_, row_}; }
  // One row of each plane from `first` on.
  Matrix<float> Across(int64_t row, int64_t first = 0) const {
    return {&Plane(first)(row, 0), plane_};
  }

 private:
  // An odd number of cache lines keeps the planes out of each other's sets.
  static constexpr int64_t kLine = kCacheLineBytes / sizeof(float);

  const int64_t row_;
  const int64_t plane_;
  const Buffer buffer_;
};

// One thread's products of tiles x channels with the filter, for each point. A filter's points are
// up to four times its size, and making them takes no longer than reading them from memory would.
// So no constant keeps them: they are made a few at a time, just before their use.
class Products {
 public:
  // For `blocks` calls of Multiply, with at most `tiles` each.
  Products(const PackedMatrices<float>& filter, int64_t side, Interval columns, int64_t tiles,
           int64_t blocks, const Workspace& workspace);

  // Calls `take(results, columns)` for a few columns at a time.
  void Multiply(const Planes& operands, int64_t tiles,
                absl::FunctionRef<void(const Planes&, Interval)> take);

 private:
  // A rectangle of each tap's matrix: some of the input's channels by some vectors of columns.
  struct Piece {
    int64_t index;
    Interval depth;
    Interval vectors;
  };

  Piece PieceAt(int64_t index, int64_t k) const;
  const float* TapsOf(int64_t vector, int64_t k) const;
  void MultiplyPiece(const Piece& piece, const Piece& next, const Planes& operands, int64_t tiles);

  const GemmLoops<float>& gemm_ = BestGemmLoops<float>();
  const Loops& loops_;
  const PackedMatrices<float>& filter_;
  const Workspace& workspace_;
  const int64_t taps_;
  const int64_t channels_;
  const int64_t width_;  // Of the filter's panels.
  const Interval columns_;
  const int64_t vectors_;
  const int64_t pieces_;
  const int64_t piece_width_;
  const bool keeps_;  // The points stay from block to block.
  const int64_t depth_step_;
  const Planes points_;
  const Planes results_;
  bool kept_ = false;
};

}  // namespace graphd::kernels::winograd
