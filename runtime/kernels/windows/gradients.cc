#include "runtime/kernels/windows/gradients.h"

#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/kernels/pacer.h"
#include "runtime/kernels/reductions/reduce.h"
#include "runtime/kernels/windows/convolution.h"
#include "runtime/kernels/windows/gradient_loops.h"

namespace graphd::kernels {
namespace {

// With fewer in the input, the products of a mirrored convolution leave most lanes idle.
constexpr int64_t kFewestMirroredChannels = 12;

int64_t LastDim(const Tensor& tensor) { return tensor.shape().dims().back(); }
int64_t GroupChannels(const Tensor& filter) { return filter.dim(filter.rank() - 2); }

// Windows overlap, so a thread takes whole images.
template <class T>
void SpreadOverImages(typename GradientLoops<T>::Loop loop, const Tensor& gradient,
                      const T* operand, const Window& window, Tensor& result,
                      const Workspace& workspace) {
  const int64_t channels = LastDim(result);
  const int64_t image_size = window.inputs() * channels;
  const int64_t outputs = window.outputs();
  const double nanoseconds = 0.1 * (image_size + (channels + 16.0) * outputs * window.taps());
  T* const sums = result.mutable_data<T>();
  workspace.ForEachRange(result.dim(0), nanoseconds, 1, [&](int64_t begin, int64_t end) {
    for (int64_t image = begin; image < end; ++image) {
      ForEachStretch(image_size, workspace, [&](int64_t first, int64_t last) {
        std::fill_n(sums + image * image_size + first, last - first, T{});
      });
      if (outputs == 0) continue;
      window.ForEachRun(image * outputs, (image + 1) * outputs, [&](const WindowRun& run) {
        if (run.position.back() == 0) workspace.CheckCancelled();
        loop({window, run, channels, gradient.data<T>(), operand, sums});
      });
    }
  });
}

// As Convolve takes it.
Tensor OutputChannelsFirst(const Tensor& filter) {
  Dims dims = filter.shape().dims();
  Dims strides = filter.strides();
  for (Dims* list : {&dims, &strides}) std::rotate(list->begin(), list->end() - 1, list->end());
  return ChannelsFirst(filter.View(Shape(std::move(dims)), std::move(strides)));
}

// At a stride of 1 the adjoint is itself a convolution, with the taps in reverse.
std::optional<Window> Mirrored(Window window) {
  for (WindowAxis& axis : window.axes) {
    std::swap(axis.input, axis.output);
    axis.pad_before = axis.span() - 1 - axis.pad_before;
    axis.pad_after = axis.span() - 1 - axis.pad_after;
    if (axis.stride != 1 || axis.pad_before < 0 || axis.pad_after < 0) return std::nullopt;
  }
  return window;
}

Tensor WithTapsReversed(const Tensor& filter) {
  Dims strides = filter.strides();
  int64_t offset = 0;
  for (int axis = 2; axis < filter.rank(); ++axis) {
    offset += (filter.dim(axis) - 1) * strides[axis];
    strides[axis] = -strides[axis];
  }
  return filter.View(filter.shape(), std::move(strides), offset);
}

Tensor WithChannelsSwapped(const Tensor& filter) {
  Shape shape = filter.shape();
  Dims strides = filter.strides();
  std::swap(shape[0], shape[1]);
  std::swap(strides[0], strides[1]);
  return filter.View(std::move(shape), std::move(strides));
}

}  // namespace

void MaxPoolGradient(const Tensor& input, const Tensor& gradient, const Window& window,
                     Tensor& result, const Workspace& workspace) {
  Dispatch<float, double>(result.dtype(), [&]<class T>(T) {
    SpreadOverImages<T>(BestGradientLoops<T>().maximum, gradient, input.data<T>(), window, result,
                        workspace);
  });
}

void MeanPoolGradient(const Tensor& gradient, const Window& window, Tensor& result,
                      const Workspace& workspace) {
  Dispatch<float, double>(result.dtype(), [&]<class T>(T) {
    SpreadOverImages<T>(BestGradientLoops<T>().mean, gradient, nullptr, window, result, workspace);
  });
}

void ConvolutionInputGradient(const Tensor& filter, const Tensor& gradient, const Window& window,
                              Tensor& result, const Workspace& workspace) {
  if (gradient.size() == 0 || filter.size() == 0) return SetToZero(result, workspace);
  const bool depthwise = IsDepthwise(result.shape(), filter.shape());
  if (depthwise && LastDim(filter) > LastDim(result)) {
    Shape shape = result.shape();
    shape[shape.rank() - 1] = LastDim(filter);
    Tensor by_filter = Tensor::Allocate(result.dtype(), shape, workspace.account());
    ConvolutionInputGradient(filter, gradient, window, by_filter, workspace);
    const Tensor rows = by_filter.Reshaped({result.size(), LastDim(filter) / LastDim(result)});
    return Copy(Reduce(Reduction::kSum, rows, AxisSet(2), result.shape(), workspace), result,
                workspace);
  }
  const Tensor forward = OutputChannelsFirst(filter);
  const bool one_wide_group =
      GroupChannels(filter) == LastDim(result) && LastDim(result) >= kFewestMirroredChannels;
  if (const auto mirrored = Mirrored(window); mirrored && (depthwise || one_wide_group)) {
    const Tensor backward = WithTapsReversed(depthwise ? forward : WithChannelsSwapped(forward));
    return Convolve(gradient, backward, *mirrored, {}, result, workspace);
  }
  if (!depthwise) return ConvolveTransposed(gradient, forward, window, result, workspace);
  Dispatch<float, double>(result.dtype(), [&]<class T>(T) {
    SpreadOverImages<T>(BestGradientLoops<T>().depthwise_input, gradient, filter.data<T>(), window,
                        result, workspace);
  });
}

}  // namespace graphd::kernels
