#pragma once

#include <optional>

#include "runtime/kernels/elementwise/evaluation.h"

namespace graphd::kernels {

// What a reduction reads, in the type that it works in: a dense tensor, or a formula's result.
// Both a cast and a formula are worked out piece by piece, in the cache.
class Elements {
 public:
  // The most elements in a piece, unless they are read in place.
  static constexpr int64_t kLongestPiece = 2048;

  // The source must outlive this.
  Elements(const Tensor& source, DType dtype);
  Elements(const Evaluation& source, DType dtype);

  DType dtype() const { return dtype_; }
  bool in_place() const { return data_ != nullptr && casts_.empty(); }
  double nanoseconds_each() const { return nanoseconds_each_; }

  // For one thread.
  class Reader {
   public:
    explicit Reader(const Elements& elements);

    // The piece lasts until the next call.
    const std::byte* Read(int64_t first, int64_t count);

   private:
    const Elements& elements_;
    std::optional<Evaluation::Cursor> cursor_;
    alignas(Buffer::kAlignment) std::byte pieces_[2][kLongestPiece * sizeof(double)];
  };

 private:
  Elements(DType from, DType to);

  const std::byte* data_ = nullptr;
  const Evaluation* evaluation_ = nullptr;
  int64_t source_bytes_;
  DType dtype_;
  absl::InlinedVector<MapLoop, 2> casts_;
  double nanoseconds_each_;
};

}  // namespace graphd::kernels
