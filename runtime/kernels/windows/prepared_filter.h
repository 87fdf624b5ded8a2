#pragma once

#include <optional>

#include "runtime/kernels/products/packed_weights.h"
#include "runtime/kernels/windows/convolution.h"

namespace graphd::kernels {

// [groups, output channels / groups, taps..., input channels / groups].
Tensor FilterByGroup(const Tensor& filter, int64_t groups);

template <class T>
Finish<T> FinishOf(const ConvolutionSteps& steps) {
  const auto data = [](const Tensor* tensor) { return tensor ? tensor->data<T>() : nullptr; };
  return {data(steps.scale),         data(steps.shift),          data(steps.residual),
          static_cast<T>(steps.low), static_cast<T>(steps.high), steps.activation};
}

// A filter in the form that its method wants, for any number of convolutions. See Convolve.
template <class T>
class PreparedFilter {
 public:
  // `channels` are the input's.
  PreparedFilter(const Tensor& filter, int64_t channels, const Workspace& workspace);

  void Convolve(const Tensor& input, const Window& window, const Finish<T>& finish, T* output,
                const Workspace& workspace) const;

 private:
  const int64_t outputs_;
  int64_t groups_ = 1;
  // Neither, if the filter is empty.
  std::optional<DerivedForm> depthwise_;
  std::optional<PackedMatrices<T>> matrices_;
};

}  // namespace graphd::kernels
