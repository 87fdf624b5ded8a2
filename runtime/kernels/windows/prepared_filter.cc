#include "runtime/kernels/windows/prepared_filter.h"

#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/windows/depthwise.h"
#include "runtime/kernels/windows/direct.h"
#include "runtime/kernels/windows/window_loops.h"
#include "runtime/kernels/windows/winograd.h"

namespace graphd::kernels {

Tensor FilterByGroup(const Tensor& filter, int64_t groups) {
  const Tensor moved = ChannelsLast(filter);
  Dims dims = moved.shape().dims();
  Dims strides = moved.strides();
  dims[0] /= groups;
  strides.insert(strides.begin(), dims[0] * strides[0]);
  dims.insert(dims.begin(), groups);
  return moved.View(Shape(std::move(dims)), std::move(strides));
}

template <class T>
PreparedFilter<T>::PreparedFilter(const Tensor& filter, int64_t channels,
                                  const Workspace& workspace)
    : outputs_(filter.dim(0)) {
  if (filter.size() == 0) return;
  groups_ = channels / filter.dim(1);
  const int64_t filters = outputs_ / groups_;
  if (filter.dim(1) == 1 && filters < kFewestDirectFilters) {
    depthwise_.emplace(ChannelsLast(FilterByGroup(filter, 1)), workspace);
  } else {
    matrices_.emplace(ChannelsLast(FilterByGroup(filter, groups_)), filter.size() / outputs_,
                      filters, workspace);
  }
}

template <class T>
void PreparedFilter<T>::Convolve(const Tensor& input, const Window& window, const Finish<T>& finish,
                                 T* output, const Workspace& workspace) const {
  const Matrix<T> to{output, outputs_};
  const int64_t images = input.dim(0);
  if (depthwise_) {
    const Tensor repeated = WithChannelsRepeated(input, outputs_ / groups_, workspace);
    return ConvolveDepthwise(repeated.data<T>(), depthwise_->as<T>(), window, images, finish, to,
                             workspace);
  }
  if (!matrices_) {
    const int64_t pixels = images * window.outputs();
    std::fill_n(output, pixels * outputs_, T{});
    return FinishInPlace(finish, to, {0, 0, pixels, outputs_});
  }
  if constexpr (std::is_same_v<T, float>) {
    if (groups_ == 1 && SuitsWinograd(*matrices_, window, images) &&
        ConvolveByWinograd(Dense(input, workspace).data<T>(), *matrices_, window, images, finish,
                           to, workspace)) {
      return;
    }
  }
  ConvolveDirectly(input, *matrices_, window, finish, to, workspace);
}

template class PreparedFilter<float>;
template class PreparedFilter<double>;

}  // namespace graphd::kernels
