#include "runtime/kernels/elementwise/broadcast_reader.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/copy_bytes.h"

namespace graphd::kernels {

BroadcastLayout::BroadcastLayout(const Tensor& tensor, const Shape& shape, int64_t loops,
                                 const Workspace& workspace)
    : element_bytes_(static_cast<int64_t>(SizeOf(tensor.dtype()))) {
  Describe(tensor, shape);
  if (axes_[0].stride != 0 && axes_[0].stride != 1) {
    // Not a Clone: strings must go on pointing into `tensor`, since results outlive this copy.
    copy_ = Tensor::Allocate(tensor.dtype(), tensor.shape(), workspace.account());
    Copy(tensor, copy_, workspace);
    Describe(copy_, shape);
  }
  ChooseReading(loops);
}

void BroadcastLayout::Describe(const Tensor& tensor, const Shape& shape) {
  data_ = tensor.data();
  axes_.clear();
  const Dims strides = tensor.strides();
  for (int axis = shape.rank() - 1, own = tensor.rank() - 1; axis >= 0; --axis, --own) {
    if (shape[axis] == 1) continue;
    const int64_t stride = own < 0 || tensor.dim(own) == 1 ? 0 : strides[own];
    if (!axes_.empty() && stride == axes_.back().stride * axes_.back().size) {
      axes_.back().size *= shape[axis];
    } else {
      axes_.push_back({shape[axis], stride});
    }
  }
  while (axes_.size() < 2) axes_.push_back({1, 0});
}

void BroadcastLayout::ChooseReading(int64_t loops) {
  constexpr int64_t kRowBytesForEachLoop = 256;
  const int64_t shortest_row = std::min(kRowBytesForEachLoop * loops, kTileBytes / 2);
  if (axes_[1].size > 1 && axes_[0].size * element_bytes_ < shortest_row) {
    reading_ = Reading::kGathered;
  }
  const int64_t shortest_stretch = (reading_ == Reading::kGathered ? 1 : 4) * tile_length();
  int64_t period = axes_[0].size;
  for (size_t axis = 1; axis < axes_.size() && period <= tile_length();
       period *= axes_[axis++].size) {
    const int64_t stretch = period * axes_[axis].size;
    if (axes_[axis].stride != 0 || stretch < shortest_stretch) continue;
    reading_ = Reading::kRecurring;
    period_ = period;
    stretch_ = stretch;
  }
}

void BroadcastReader::Start(const BroadcastLayout& layout) {
  layout_ = &layout;
  tile_begin_ = tile_end_ = next_ = offset_ = 0;
  position_.assign(layout.axes_.size(), 0);
}

void BroadcastReader::Seek(int64_t element) {
  next_ = element;
  if (layout_->reading_ == Reading::kRecurring) return;
  tile_begin_ = tile_end_ = element;
  Locate(element);
}

int64_t BroadcastReader::Prepare(int64_t wanted) {
  if (layout_->reading_ == Reading::kInPlace) return std::min(wanted, left_in_row());
  wanted = std::min(wanted, layout_->tile_length());
  if (layout_->reading_ == Reading::kRecurring) {
    if (next_ < tile_begin_ || next_ >= tile_end_) EnterStretch();
  } else if (next_ == tile_end_) {
    Gather(wanted);
    tile_begin_ = next_;
    tile_end_ = next_ + wanted;
  }
  return std::min(wanted, tile_end_ - next_);
}

const void* BroadcastReader::Take(int64_t count) {
  if (layout_->reading_ == Reading::kInPlace) {
    const std::byte* run = layout_->data_ + offset_ * layout_->element_bytes_;
    Advance(0, count);
    return run;
  }
  int64_t first = std::exchange(next_, next_ + count) - tile_begin_;
  if (layout_->reading_ == Reading::kRecurring) first %= layout_->period_;
  return tile_ + first * layout_->element_bytes_;
}

void BroadcastReader::Locate(int64_t element) {
  const auto& axes = layout_->axes_;
  offset_ = 0;
  for (size_t axis = 0; axis < axes.size(); element /= axes[axis++].size) {
    position_[axis] = element % axes[axis].size;
    offset_ += position_[axis] * axes[axis].stride;
  }
}

// The steps go no further than the end of the axis.
void BroadcastReader::Advance(size_t axis, int64_t steps) {
  for (; axis < position_.size(); ++axis, steps = 1) {
    const auto [size, stride] = layout_->axes_[axis];
    offset_ += steps * stride;
    if ((position_[axis] += steps) < size) return;
    position_[axis] = 0;
    offset_ -= size * stride;
  }
}

void BroadcastReader::EnterStretch() {
  tile_begin_ = next_ - next_ % layout_->stretch_;
  tile_end_ = tile_begin_ + layout_->stretch_;
  Locate(tile_begin_);
  Gather(layout_->period_);
  const int64_t period_bytes = layout_->period_ * layout_->element_bytes_;
  const int64_t bytes = std::min(period_bytes + BroadcastLayout::kTileBytes,
                                 layout_->stretch_ * layout_->element_bytes_);
  for (int64_t filled = period_bytes; filled < bytes; filled *= 2) {
    std::memcpy(tile_ + filled, tile_, std::min(filled, bytes - filled));
  }
}

void BroadcastReader::Gather(int64_t count) {
  switch (layout_->element_bytes_) {
    case 1:
      return GatherAs<uint8_t>(count);
    case 2:
      return GatherAs<uint16_t>(count);
    case 4:
      return GatherAs<uint32_t>(count);
    case 8:
      return GatherAs<uint64_t>(count);
    default:
      return GatherAs<std::array<uint64_t, 2>>(count);
  }
}

template <class T>
void BroadcastReader::GatherAs(int64_t count) {
  constexpr int64_t kBlock = kBlockBytes / sizeof(T);
  const auto [row_size, step] = layout_->axes_[0];
  const auto [num_rows, row_stride] = layout_->axes_[1];
  T* to = reinterpret_cast<T*>(tile_);
  while (count > 0) {
    const T* from = reinterpret_cast<const T*>(layout_->data_) + offset_;
    const int64_t length = std::min(count, left_in_row());
    const bool whole = length == row_size;
    const int64_t rows = whole ? std::min(count / length, num_rows - position_[1]) : 1;
    for (int64_t row = 0; row < rows; ++row, to += length) {
      const T* first = from + row * row_stride;
      if (step == 0) {
        const T element = *first;
        for (int64_t i = 0; i < length; i += kBlock) std::fill_n(to + i, kBlock, element);
      } else {
        CopyBytes(reinterpret_cast<const std::byte*>(first), reinterpret_cast<std::byte*>(to),
                  length * sizeof(T));
      }
    }
    Advance(whole ? 1 : 0, whole ? rows : length);
    count -= rows * length;
  }
}

}  // namespace graphd::kernels
