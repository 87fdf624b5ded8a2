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
  // Copies a tensor whose rows are of neither kind. The shape is not empty. The more `loops` go
  // over each run, the longer a row must be to serve as one.
  BroadcastLayout(const Tensor& tensor, const Shape& shape, int64_t loops,
                  const Workspace& workspace);

  // Whether every run is one element that repeats.
  bool repeats() const { return reading_ == Reading::kInPlace && axes_[0].stride == 0; }

 private:
  friend class BroadcastReader;

  struct Axis {
    int64_t size;
    int64_t stride;  // In elements.
  };

  enum class Reading {
    kInPlace,    // A run is a row.
    kGathered,   // Short rows are copied into a tile.
    kRecurring,  // The same, but once for all the times that they come round again.
  };

  static constexpr int64_t kTileBytes = 4096;

  void Describe(const Tensor& tensor, const Shape& shape);
  void ChooseReading(int64_t loops);
  int64_t tile_length() const { return kTileBytes / element_bytes_; }

  Tensor copy_;
  const std::byte* data_ = nullptr;
  int64_t element_bytes_;
  absl::InlinedVector<Axis, 5> axes_;
  Reading reading_ = Reading::kInPlace;
  // With kRecurring, each `stretch_` of elements is made of copies of its first `period_`.
  int64_t period_ = 0;
  int64_t stretch_ = 0;
};

// Hands out those elements in row-major order, in runs that are long enough for a vector loop.
class BroadcastReader {
 public:
  // At the first element.
  void Start(const BroadcastLayout& layout);
  void Seek(int64_t element);

  // How much of a run of `wanted` elements can be taken next.
  int64_t Prepare(int64_t wanted);
  const void* Take(int64_t count);

 private:
  using Reading = BroadcastLayout::Reading;

  // A repeated element is written in blocks of this size, of which the last may overshoot.
  static constexpr int64_t kBlockBytes = 32;

  int64_t left_in_row() const { return layout_->axes_[0].size - position_[0]; }
  void Locate(int64_t element);
  void Advance(size_t axis, int64_t steps);
  void EnterStretch();
  void Gather(int64_t count);
  template <class T>
  void GatherAs(int64_t count);

  const BroadcastLayout* layout_;
  Dims position_;
  int64_t offset_;
  // The tile stands for elements [tile_begin_, tile_end_), and `next_` is the one to be taken.
  int64_t tile_begin_;
  int64_t tile_end_;
  int64_t next_;
  // A run may start anywhere in a recurring tile's first period.
  alignas(Buffer::kAlignment) std::byte tile_[2 * BroadcastLayout::kTileBytes + kBlockBytes];
};

}  // namespace graphd::kernels
