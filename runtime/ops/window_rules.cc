#include "runtime/ops/window_rules.h"

#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/rounding.h"

namespace graphd::runtime {
namespace {

using kernels::kWindowAxes;
using kernels::Window;
using kernels::WindowAxis;

constexpr int64_t kMaxEntry = int64_t{1} << 30;

WindowAxis& AxisOf(Window& window, int index, int count) {
  return window.axes[kWindowAxes - count + index];
}

int64_t CountWindows(const WindowAxis& axis, bool ceil_mode) {
  const int64_t padded = axis.pad_before + axis.input + axis.pad_after;
  const int64_t room = padded - axis.span() + axis.stride;
  const int64_t rounded_up = room + (ceil_mode ? axis.stride - 1 : 0);
  Require(rounded_up >= 0, kShapeMismatch, "a window that spans {} does not fit in {} positions",
          axis.span(), padded);
  const int64_t count = rounded_up / axis.stride;
  return ceil_mode && count > 0 && axis.Start(count - 1) >= axis.input ? count - 1 : count;
}

}  // namespace

int64_t WindowEntry(const std::vector<int64_t>& list, std::string_view name, int index, int count,
                    int64_t least) {
  if (list.empty()) return least;
  Require(std::ssize(list) == count, kBadAttribute, "'{}' must have {} entries, got {}", name,
          count, list.size());
  Require(list[index] >= least && list[index] <= kMaxEntry, kBadAttribute,
          "the entries of '{}' must be from {} to {}, got {}", name, least, kMaxEntry, list[index]);
  return list[index];
}

Window WindowAttrs::Unplaced(const Shape& image, const Shape& sizes) const {
  const int count = image.rank() - 2;
  Require(count >= 1, kShapeMismatch, "expected [batch, channels, positions...], got {}", image);
  Require(count <= kWindowAxes, kUnsupported, "windows have at most 3 axes, got {}", count);
  Require(PadsToSame() || padding_ == "VALID" || padding_ == "EXPLICIT", kBadAttribute,
          "padding must be VALID, SAME, SAME_LOWER or EXPLICIT, got '{}'", padding_);
  Require(paddings_.empty() || padding_ == "EXPLICIT", kBadAttribute,
          "explicit_paddings need a padding of EXPLICIT, got {}", padding_);
  sizes.Validate();
  Window window;
  for (int i = 0; i < count; ++i) {
    Require(sizes[i] != 0 && sizes[i] <= kMaxEntry && image[2 + i] <= kMaxElements, kBadSize,
            "cannot slide a window of shape {} over {}", sizes, image);
    AxisOf(window, i, count) = {
        .input = kUnknownDim,
        .output = kUnknownDim,
        .size = sizes[i],
        .stride = WindowEntry(strides_, kWindowStrides.name, i, count, 1),
        .dilation = WindowEntry(dilations_, kDilations.name, i, count, 1),
        .pad_before = WindowEntry(paddings_, kExplicitPaddings.name, 2 * i, 2 * count, 0),
        .pad_after = WindowEntry(paddings_, kExplicitPaddings.name, 2 * i + 1, 2 * count, 0)};
  }
  return window;
}

void WindowAttrs::SharePadding(int64_t total, WindowAxis& axis) const {
  total = std::max<int64_t>(total, 0);
  axis.pad_before = padding_ == "SAME" ? total / 2 : total - total / 2;
  axis.pad_after = total - axis.pad_before;
}

Window WindowAttrs::Over(const Shape& image, const Shape& sizes, bool ceil_mode) const {
  Window window = Unplaced(image, sizes);
  for (int i = 0; i < sizes.rank(); ++i) {
    WindowAxis& axis = AxisOf(window, i, sizes.rank());
    axis.input = image[2 + i];
    if (axis.input == kUnknownDim || axis.size == kUnknownDim) continue;
    if (PadsToSame()) {
      axis.output = kernels::DivideUp(axis.input, axis.stride);
      SharePadding((axis.output - 1) * axis.stride + axis.span() - axis.input, axis);
    } else {
      axis.output = CountWindows(axis, ceil_mode);
    }
  }
  return window;
}

Window WindowAttrs::Making(const Shape& image, const Shape& sizes,
                           const std::vector<int64_t>& extra,
                           const std::vector<int64_t>& extents) const {
  Window window = Unplaced(image, sizes);
  const int count = sizes.rank();
  for (int i = 0; i < count; ++i) {
    WindowAxis& axis = AxisOf(window, i, count);
    axis.output = image[2 + i];
    if (!extents.empty()) axis.input = WindowEntry(extents, "output_size", i, count, 0);
    if (axis.output == kUnknownDim || axis.size == kUnknownDim) continue;
    Require(axis.output <= kMaxElements / axis.stride, kBadSize,
            "{} positions at a stride of {} are too many", axis.output, axis.stride);
    const int64_t covered = (axis.output - 1) * axis.stride + axis.span() +
                            WindowEntry(extra, "output_padding", i, count, 0);
    if (extents.empty() && !PadsToSame()) {
      axis.input = covered - axis.pad_before - axis.pad_after;
      Require(axis.input >= 0, kShapeMismatch, "the padding is more than all {} positions",
              covered);
    } else {
      if (extents.empty()) axis.input = axis.output * axis.stride;
      SharePadding(covered - axis.input, axis);
    }
  }
  return window;
}

Shape ImageShape(Shape image, int64_t channels, const Window& window, int64_t WindowAxis::*extent) {
  image[1] = channels;
  for (int axis = 2; axis < image.rank(); ++axis) {
    image[axis] = window.axes[kWindowAxes - image.rank() + axis].*extent;
  }
  return image;
}

Tensor PixelsOf(const Tensor& image, const KernelContext& context) {
  return kernels::Dense(kernels::ChannelsLast(image), context.workspace());
}

Tensor AllocatePixels(KernelContext& context) {
  const TensorType& type = context.output_type(0);
  const Tensor image = kernels::AllocateChannelsLast(type.dtype, type.shape, context.account());
  context.SetOutput(0, image);
  return kernels::ChannelsLast(image);
}

}  // namespace graphd::runtime
