#pragma once

#include "runtime/core/tensor.h"

// Images are shaped [batch, channels, positions...], yet kernels want the channels of a position
// side by side in memory. These views go between the two, for a rank of 2 or more.
namespace graphd::kernels {

Shape ChannelsLast(const Shape& shape);
Tensor ChannelsLast(const Tensor& image);
Tensor ChannelsFirst(const Tensor& pixels);

// Whether a tensor of numbers is not dense, but its ChannelsLast view is.
inline bool LiesChannelsLast(const Tensor& tensor) {
  return !tensor.dense() && tensor.rank() > 2 && tensor.dtype() < DType::kString &&
         ChannelsLast(tensor).dense();
}

// An uninitialised image whose ChannelsLast view is dense.
Tensor AllocateChannelsLast(DType dtype, const Shape& shape, const Account& account);

}  // namespace graphd::kernels
