#include "runtime/kernels/movement/channels.h"

#include <algorithm>

namespace graphd::kernels {
namespace {

Dims SecondToLast(Dims dims) {
  std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
  return dims;
}

Dims LastToSecond(Dims dims) {
  std::rotate(dims.begin() + 1, dims.end() - 1, dims.end());
  return dims;
}

}  // namespace

Shape ChannelsLast(const Shape& shape) { return Shape(SecondToLast(shape.dims())); }

Tensor ChannelsLast(const Tensor& image) {
  return image.View(ChannelsLast(image.shape()), SecondToLast(image.strides()));
}

Tensor ChannelsFirst(const Tensor& pixels) {
  return pixels.View(Shape(LastToSecond(pixels.shape().dims())), LastToSecond(pixels.strides()));
}

Tensor AllocateChannelsLast(DType dtype, const Shape& shape, const Account& account) {
  return ChannelsFirst(Tensor::Allocate(dtype, ChannelsLast(shape), account));
}

}  // namespace graphd::kernels
