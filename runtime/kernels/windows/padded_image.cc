#include "runtime/kernels/windows/padded_image.h"

#include <cstring>

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/rounding.h"

namespace graphd::kernels {
namespace {

// With more planes than this, a window's lines crowd each other out of the cache.
constexpr int64_t kMostPlanes = 8;

int64_t FoldedExtent(const WindowAxis& axis) {
  return (axis.output - 1) * axis.stride + axis.span();
}

bool HasPadding(const WindowAxis& axis) {
  return axis.pad_before > 0 || FoldedExtent(axis) > axis.input;
}

}  // namespace

PaddedImage::PaddedImage(const Tensor& input, const Window& window, const Workspace& workspace)
    : input_(input),
      copies_(std::ranges::any_of(window.axes, HasPadding)),
      element_bytes_(SizeOf(input.dtype())),
      channels_(input.shape().dims().back()),
      planes_(channels_ <= kMostPlanes && input.strides()[input.rank() - 2] == 1 ? channels_ : 1) {
  const bool readable = planes_ > 1 || (!copies_ && input.strides().back() == 1);
  if (!readable) input_ = Dense(input, workspace);
  const Dims strides = input_.strides();
  source_image_step_ = strides.front();
  source_channel_step_ = strides.back();
  image_step_ = channels_ / planes_;
  for (int i = kWindowAxes - 1, dim = input.rank() - 2; i >= 0; --i, --dim) {
    Axis& axis = axes_[i] = {window.axes[i]};
    axis.unfolded = copies_ && axis.output * axis.size < FoldedExtent(axis);
    axis.extent = axis.unfolded ? axis.output * axis.size : FoldedExtent(axis);
    axis.source_step = dim > 0 ? strides[dim] : 0;
    const int64_t step = copies_ ? image_step_ : axis.source_step;
    axis.window_step = step * (axis.unfolded ? axis.size : axis.stride);
    axis.tap_step = step * (axis.unfolded ? 1 : axis.dilation);
    if (!copies_) continue;
    Require(image_step_ <= kMaxElements / input.dim(0) / axis.extent, kBadSize,
            "an input of shape {} is too large with its padding", input.shape());
    image_step_ *= axis.extent;
  }
  if (!copies_) image_step_ = source_image_step_;
}

int64_t PaddedImage::Axis::Source(int64_t position) const {
  const int64_t source =
      unfolded ? Start(position / size) + position % size * dilation : position - pad_before;
  return source >= 0 && source < input ? source : -1;
}

int64_t PaddedImage::StartOf(int64_t pixel) const {
  int64_t start = 0;
  for (int i = kWindowAxes - 1; i >= 0; pixel /= axes_[i--].output) {
    start += pixel % axes_[i].output * axes_[i].window_step;
  }
  return start + pixel * image_step_;
}

// From a window's start to its end, within a plane.
int64_t PaddedImage::Reach() const {
  int64_t reach = channels_ / planes_;
  for (const Axis& axis : axes_) reach += (axis.size - 1) * axis.tap_step;
  return reach;
}

int64_t PaddedImage::LeastBandPixels() const {
  if (!copies_) return 1;
  const double outputs = axes_[0].output * axes_[1].output * axes_[2].output;
  return 1 + static_cast<int64_t>(outputs * Reach() / image_step_);
}

void PaddedImage::Admit(Interval pixels) {
  if (!copies_) return;
  const int64_t size = StartOf(pixels.first + pixels.count - 1) - StartOf(pixels.first) + Reach();
  // An odd number of cache lines keeps the planes out of each other's sets.
  const int64_t line = Buffer::kAlignment / element_bytes_;
  band_plane_size_ = std::max(band_plane_size_, RoundUp(size, line) | line);
}

int64_t PaddedImage::BandBytes() const { return planes_ * band_plane_size_ * element_bytes_; }

void PaddedImage::FindOffsets(int64_t groups, int64_t* offsets) const {
  const int64_t step = copies_ && planes_ > 1 ? band_plane_size_ : source_channel_step_;
  const int64_t channels = channels_ / groups;
  const auto& [slices, rows, columns] = axes_;
  for (int64_t first = 0; first < channels_; first += channels) {
    for (int64_t z = 0; z < slices.size; ++z) {
      for (int64_t y = 0; y < rows.size; ++y) {
        for (int64_t x = 0; x < columns.size; ++x) {
          const int64_t tap = z * slices.tap_step + y * rows.tap_step + x * columns.tap_step;
          for (int64_t c = first; c < first + channels; ++c) *offsets++ = tap + c * step;
        }
      }
    }
  }
}

void PaddedImage::FindStarts(int64_t origin, int64_t first, std::span<int64_t> starts) const {
  const int64_t width = axes_.back().output;
  const int64_t step = axes_.back().window_step;
  const int64_t base = StartOf(origin);
  const int64_t count = std::ssize(starts);
  for (int64_t i = 0, end = width - first % width; i < count; end += width) {
    int64_t start = StartOf(first + i) - base;
    for (; i < std::min(end, count); ++i, start += step) starts[i] = start;
  }
}

const std::byte* PaddedImage::FillBand(Interval pixels, std::byte* band) const {
  const int64_t start = StartOf(pixels.first);
  if (!copies_) return input_.data() + start * element_bytes_;
  const int64_t pixel_size = channels_ / planes_;
  const int64_t width = axes_.back().extent;
  const int64_t begin = start / pixel_size;
  const int64_t end = (StartOf(pixels.first + pixels.count - 1) + Reach()) / pixel_size;
  for (int64_t line = begin / width; line * width < end; ++line) {
    const int64_t first = std::max(begin, line * width);
    FillLine(line, {first - line * width, std::min(end, (line + 1) * width) - first},
             band + (first - begin) * pixel_size * element_bytes_);
  }
  return band;
}

void PaddedImage::FillLine(int64_t line, Interval positions, std::byte* to) const {
  const auto& [slices, rows, columns] = axes_;
  const int64_t image = line / rows.extent / slices.extent;
  const int64_t z = slices.Source(line / rows.extent % slices.extent);
  const int64_t y = rows.Source(line % rows.extent);
  const int64_t offset = image * source_image_step_ + z * slices.source_step + y * rows.source_step;
  const int64_t pixel_bytes = channels_ / planes_ * element_bytes_;
  for (int64_t x = positions.first, end = x + positions.count, count = 0; x < end; x += count) {
    const int64_t source = z < 0 || y < 0 ? -1 : columns.Source(x);
    const int64_t change = columns.unfolded         ? x + 1
                           : x < columns.pad_before ? columns.pad_before
                           : source >= 0            ? columns.pad_before + columns.input
                                                    : end;
    count = std::min(change, end) - x;
    for (int64_t plane = 0; plane < planes_; ++plane) {
      std::byte* const run = to + plane * band_plane_size_ * element_bytes_;
      if (source < 0) {
        std::memset(run, 0, count * pixel_bytes);
      } else {
        const int64_t from = offset + plane * source_channel_step_ + source * columns.source_step;
        std::memcpy(run, input_.data() + from * element_bytes_, count * pixel_bytes);
      }
    }
    to += count * pixel_bytes;
  }
}

}  // namespace graphd::kernels
