#include "runtime/ops/nn/image_layout.h"

#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/movement/copy.h"

namespace graphd::runtime {

ImageLayout::ImageLayout(std::string_view format)
    : rank_(static_cast<int>(format.size())), channels_last_(format.ends_with('C')) {
  Require(format == "NHWC" || format == "NCHW" || format == "NDHWC" || format == "NCDHW",
          format == "NCHW_VECT_C" ? kUnsupported : kBadAttribute,
          "data_format must be NHWC, NCHW, NDHWC or NCDHW, got '{}'", format);
}

std::vector<int64_t> ImageLayout::OfPositions(std::span<const int64_t> list, std::string_view name,
                                              int each, int64_t neutral) const {
  Require(std::ssize(list) == rank_ * each, kBadAttribute, "'{}' must have {} entries, got {}",
          name, rank_ * each, list.size());
  for (int i = 0; i < each; ++i) {
    for (const int64_t entry : {list[i], list[channel_axis() * each + i]}) {
      Require(entry == neutral, entry < neutral || each > 1 ? kBadAttribute : kUnsupported,
              "'{}' must be {} for the batch and the channels, got {}", name, neutral, entry);
    }
  }
  const auto positions = list.subspan(first_position() * each, (rank_ - 2) * each);
  return {positions.begin(), positions.end()};
}

Value ImageLayout::ToChannelsFirst(Value image) const {
  return MoveAxis(OfRank(image, rank_), channel_axis(), 1);
}

Value ImageLayout::FromChannelsFirst(Value image) const {
  return MoveAxis(OfRank(image, rank_), 1, channel_axis());
}

Value ImageLayout::ToChannelsLast(Value image) const {
  return MoveAxis(OfRank(image, rank_), channel_axis(), rank_ - 1);
}

Value ImageLayout::FromChannelsLast(Value image) const {
  return MoveAxis(OfRank(image, rank_), rank_ - 1, channel_axis());
}

Shape ImageLayout::ToChannelsFirst(const Shape& image) const {
  Dims dims = image.dims();
  if (channels_last_) std::rotate(dims.begin() + 1, dims.end() - 1, dims.end());
  return Shape(std::move(dims));
}

Shape ImageLayout::FromChannelsFirst(const Shape& image) const {
  return channels_last_ ? kernels::ChannelsLast(image) : image;
}

Tensor ImageLayout::Pixels(const KernelContext& context, int input) const {
  const Tensor& image = context.input(input);
  return channels_last_ ? kernels::Dense(image, context.workspace()) : PixelsOf(image, context);
}

Tensor ImageLayout::AllocatePixels(KernelContext& context, int output) const {
  if (channels_last_) return context.AllocateOutput(output);
  const TensorType& type = context.output_type(output);
  const Tensor image = kernels::AllocateChannelsLast(type.dtype, type.shape, context.account());
  context.SetOutput(output, image);
  return kernels::ChannelsLast(image);
}

Sliding::Sliding(ImageLayout layout, std::span<const int64_t> strides, std::string padding,
                 std::span<const int64_t> paddings, std::span<const int64_t> dilations)
    : layout_(layout),
      strides_(layout.OfPositions(strides, "strides")),
      padding_(std::move(padding)) {
  if (!dilations.empty()) dilations_ = layout.OfPositions(dilations, "dilations");
  if (!paddings.empty() || padding_ == "EXPLICIT") {
    paddings_ = layout.OfPositions(paddings, "explicit_paddings", 2, 0);
  }
}

NamedAttrs Sliding::ToAttrs() const {
  return {{"strides", strides_},
          {"dilations", dilations_},
          {"padding", padding_},
          {"explicit_paddings", paddings_}};
}

kernels::Window Sliding::Over(const Shape& image, const Shape& sizes) const {
  return WindowAttrs(strides_, dilations_, padding_, paddings_)
      .Over(layout_.ToChannelsFirst(image), sizes);
}

Shape Sliding::OutputShape(const Shape& image, const Shape& sizes, int64_t channels) const {
  return layout_.FromChannelsFirst(
      ImageShape(layout_.ToChannelsFirst(image), channels, Over(image, sizes)));
}

}  // namespace graphd::runtime
