#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// How a tensor's elements lie once it is broadcast to a shape, in as few axes as can say so.
// The first axis is the innermost: its rows are adjacent elements, or one that repeats.
class BroadcastLayout {
 public:
  struct Axis {
    int64_t size;
    int64_t stride;  // In elements.
  };

  // Copies a tensor whose rows are of neither kind. The shape is not empty.
  BroadcastLayout(const Tensor& tensor, const Shape& shape, const Workspace& workspace);

 private:
  friend class BroadcastReader;

  void Describe(const Tensor& tensor, const Shape& shape);

  Tensor copy_;
  const std::byte* data_ = nullptr;
  int64_t element_bytes_;
  absl::InlinedVector<Axis, 5> axes_;
};

// Hands out those elements in row-major order, in runs that are long enough for a vector loop.
// Long rows are read where they lie. Short ones are gathered into a tile, and only once if the
// same few come round again and again.
class BroadcastReader {
 public:
  // Will read elements [begin, end).
  void Start(const BroadcastLayout& layout, int64_t begin, int64_t end);

  // Whether every run is one element that repeats.
  bool repeats() const { return !tiled_ && layout_->axes_[0].stride == 0; }
  // How long the next run can be.
  int64_t Prepare();
  const void* Take(int64_t count);

 private:
  static constexpr int64_t kTileBytes = 4096;
  static constexpr int64_t kShortRowBytes = 256;
  // A repeated element is written in blocks of this size, of which the last may overshoot.
  static constexpr int64_t kBlockBytes = 32;

  int64_t left_in_row() const { return layout_->axes_[0].size - position_[0]; }
  void Advance(size_t axis, int64_t steps);
  void FillTile();
  template <class T>
  void Gather(int64_t count);

  const BroadcastLayout* layout_;
  Dims position_;
  int64_t offset_;
  int64_t ungathered_;
  bool tiled_;
  int64_t tile_size_;
  int64_t tile_used_;
  bool tile_recurs_;
  alignas(Buffer::kAlignment) std::byte tile_[kTileBytes + kBlockBytes];
};

}  // namespace graphd::kernels
