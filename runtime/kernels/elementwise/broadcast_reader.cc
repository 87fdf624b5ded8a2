#include "runtime/kernels/elementwise/broadcast_reader.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "runtime/kernels/movement/copy.h"

namespace graphd::kernels {

BroadcastLayout::BroadcastLayout(const Tensor& tensor, const Shape& shape,
                                 const Workspace& workspace)
    : element_bytes_(static_cast<int64_t>(SizeOf(tensor.dtype()))) {
  Describe(tensor, shape);
  if (axes_[0].stride == 0 || axes_[0].stride == 1) return;
  // Not a Clone: strings must go on pointing into `tensor`, since results outlive this copy.
  copy_ = Tensor::Allocate(tensor.dtype(), tensor.shape(), workspace.account());
  Copy(tensor, copy_, workspace);
  Describe(copy_, shape);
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

void BroadcastReader::Start(const BroadcastLayout& layout, int64_t begin, int64_t end) {
  const auto& axes = layout.axes_;
  layout_ = &layout;
  ungathered_ = end - begin;
  const bool one_row = axes.size() == 2 && axes[0].stride == 1 && axes[1].stride == 0;
  const bool pays = one_row && ungathered_ * layout.element_bytes_ > 4 * kTileBytes;
  tiled_ = axes[1].size > 1 &&
           axes[0].size * layout.element_bytes_ <= (pays ? kTileBytes / 2 : kShortRowBytes - 1);
  tile_size_ = tile_used_ = 0;
  tile_recurs_ = false;
  offset_ = 0;
  position_.assign(axes.size(), 0);
  for (size_t axis = 0; begin > 0; begin /= axes[axis++].size) {
    position_[axis] = begin % axes[axis].size;
    offset_ += position_[axis] * axes[axis].stride;
  }
}

int64_t BroadcastReader::Prepare() {
  if (!tiled_) return left_in_row();
  if (tile_used_ == tile_size_) {
    if (!tile_recurs_) FillTile();
    tile_used_ = 0;
  }
  return tile_size_ - tile_used_;
}

const void* BroadcastReader::Take(int64_t count) {
  if (tiled_)
    return tile_ + std::exchange(tile_used_, tile_used_ + count) * layout_->element_bytes_;
  const std::byte* run = layout_->data_ + offset_ * layout_->element_bytes_;
  Advance(0, count);
  return run;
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

void BroadcastReader::FillTile() {
  const auto& axes = layout_->axes_;
  const int64_t capacity = kTileBytes / layout_->element_bytes_;
  int64_t period = 1;
  for (size_t axis = 0; axis + 1 < axes.size(); ++axis) period *= axes[axis].size;
  tile_recurs_ = axes.back().stride == 0 && period <= capacity;
  tile_size_ = std::min(ungathered_, tile_recurs_ ? capacity - capacity % period : capacity);
  ungathered_ -= tile_size_;
  switch (layout_->element_bytes_) {
    case 1:
      return Gather<uint8_t>(tile_size_);
    case 2:
      return Gather<uint16_t>(tile_size_);
    case 4:
      return Gather<uint32_t>(tile_size_);
    case 8:
      return Gather<uint64_t>(tile_size_);
    default:
      return Gather<std::array<uint64_t, 2>>(tile_size_);
  }
}

template <class T>
void BroadcastReader::Gather(int64_t count) {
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
        std::memcpy(to, first, length * sizeof(T));
      }
    }
    Advance(whole ? 1 : 0, whole ? rows : length);
    count -= rows * length;
  }
}

}  // namespace graphd::kernels
