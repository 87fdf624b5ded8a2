#include "runtime/kernels/reductions/elements.h"

#include "runtime/kernels/elementwise/cast.h"

namespace graphd::kernels {

Elements::Elements(DType from, DType to)
    : source_bytes_(static_cast<int64_t>(SizeOf(from))), dtype_(to) {
  constexpr double kNanosecondsPerByte = 0.015;
  nanoseconds_each_ = kNanosecondsPerByte * static_cast<double>(SizeOf(to));
  while (from != to) {
    const DType next = from == WideType(from) ? to : WideType(from);
    casts_.push_back(FindCastLoop(from, next));
    nanoseconds_each_ += casts_.back().nanoseconds_each;
    from = next;
  }
}

Elements::Elements(const Tensor& source, DType dtype) : Elements(source.dtype(), dtype) {
  data_ = source.data();
}

Elements::Elements(const Evaluation& source, DType dtype) : Elements(source.dtype(), dtype) {
  evaluation_ = &source;
  nanoseconds_each_ += source.nanoseconds_each();
}

Elements::Reader::Reader(const Elements& elements) : elements_(elements) {
  if (elements.evaluation_ != nullptr) cursor_.emplace(*elements.evaluation_);
}

const std::byte* Elements::Reader::Read(int64_t first, int64_t count) {
  if (cursor_) cursor_->Compute(first, count, pieces_[0]);
  const std::byte* piece = cursor_ ? pieces_[0] : elements_.data_ + first * elements_.source_bytes_;
  for (const MapLoop& cast : elements_.casts_) {
    std::byte* const other = pieces_[piece == pieces_[0] ? 1 : 0];
    cast(piece, other, count);
    piece = other;
  }
  return piece;
}

}  // namespace graphd::kernels
