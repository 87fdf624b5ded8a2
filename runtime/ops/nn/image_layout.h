#pragma once

#include <string>
#include <vector>

#include "runtime/ops/nn/checks.h"
#include "runtime/ops/window_rules.h"

// TensorFlow's ops on images have their channels where `data_format` says, and describe a window by
// lists with an entry for every axis. These classes turn both into what kernels take.
namespace graphd::runtime {

inline const Attr<std::string> kImageFormat{"data_format", "NHWC"};
inline const Attr<std::string> kVolumeFormat{"data_format", "NDHWC"};

class ImageLayout {
 public:
  // NHWC, NCHW, NDHWC or NCDHW.
  explicit ImageLayout(std::string_view format = "NHWC");
  // Fails unless the format has as many axes as the attribute's default.
  template <class Context>
  ImageLayout(const Context& context, const Attr<std::string>& format)
      : ImageLayout(context.attr(format)) {
    Require(rank_ == std::ssize(std::get<std::string>(format.fallback)), kBadAttribute,
            "data_format '{}' has the wrong number of axes", context.attr(format));
  }

  int rank() const { return rank_; }
  int channel_axis() const { return channels_last_ ? rank_ - 1 : 1; }
  int first_position() const { return channels_last_ ? 1 : 2; }

  // The entries for the axes of positions, of which there are `each` to an axis. Those for the
  // batch and the channels must be `neutral`.
  std::vector<int64_t> OfPositions(std::span<const int64_t> list, std::string_view name,
                                   int each = 1, int64_t neutral = 1) const;

  // Between this layout and [batch, channels, positions...], or [batch, positions..., channels].
  Value ToChannelsFirst(Value image) const;
  Value FromChannelsFirst(Value image) const;
  Value ToChannelsLast(Value image) const;
  Value FromChannelsLast(Value image) const;
  Shape ToChannelsFirst(const Shape& image) const;
  Shape FromChannelsFirst(const Shape& image) const;

  // An input as kernels take it: dense, and shaped [batch, positions..., channels].
  Tensor Pixels(const KernelContext& context, int input) const;
  // Sets an output, and returns it as kernels take it.
  Tensor AllocatePixels(KernelContext& context, int output = 0) const;

 private:
  int rank_;
  bool channels_last_;
};

// How a window moves over images. An empty list has the neutral entries.
class Sliding {
 public:
  Sliding(ImageLayout layout, std::span<const int64_t> strides, std::string padding,
          std::span<const int64_t> paddings = {}, std::span<const int64_t> dilations = {});

  const ImageLayout& layout() const { return layout_; }
  // For Convolution and its kin.
  NamedAttrs ToAttrs() const;

  kernels::Window Over(const Shape& image, const Shape& sizes) const;
  Shape OutputShape(const Shape& image, const Shape& sizes, int64_t channels) const;

 private:
  ImageLayout layout_;
  std::vector<int64_t> strides_;
  std::vector<int64_t> dilations_;
  std::string padding_;
  std::vector<int64_t> paddings_;
};

}  // namespace graphd::runtime
