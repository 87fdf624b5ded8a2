#include "runtime/kernels/windows/convolution.h"

#include <cstring>

#include "runtime/kernels/movement/channels.h"
#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/kernels/windows/depthwise.h"
#include "runtime/kernels/windows/direct.h"
#include "runtime/kernels/windows/patches.h"
#include "runtime/kernels/windows/window_loops.h"
#include "runtime/kernels/windows/winograd.h"

namespace graphd::kernels {
namespace {

int64_t ChannelsOf(const Tensor& image) { return image.shape().dims().back(); }
int64_t PixelsOf(const Tensor& image) { return image.size() / ChannelsOf(image); }

// [groups, output channels / groups, taps..., input channels / groups].
Tensor FilterByGroup(const Tensor& filter, int64_t groups) {
  const Tensor moved = ChannelsLast(filter);
  Dims dims = moved.shape().dims();
  Dims strides = moved.strides();
  dims[0] /= groups;
  strides.insert(strides.begin(), dims[0] * strides[0]);
  dims.insert(dims.begin(), groups);
  return moved.View(Shape(std::move(dims)), std::move(strides));
}

// A dense image with each channel `count` times in a row.
Tensor WithChannelsRepeated(const Tensor& image, int64_t count, const Workspace& workspace) {
  if (count == 1) return Dense(image, workspace);
  const Tensor column = Dense(image, workspace).Reshaped({image.size(), 1});
  return Dense(BroadcastView(column, {image.size(), count}), workspace);
}

template <class T>
Finish<T> FinishOf(const ConvolutionSteps& steps) {
  const auto data = [](const Tensor* tensor) { return tensor ? tensor->data<T>() : nullptr; };
  return {data(steps.scale),         data(steps.shift),          data(steps.residual),
          static_cast<T>(steps.low), static_cast<T>(steps.high), steps.activation};
}

template <class T>
void FinishInPlace(const Finish<T>& finish, Matrix<T> y, const Region& region) {
  BestWindowLoops<T>().finish(finish, y, region);
  Activate(finish.activation, y, region);
}

template <class T>
void ConvolveAs(const Tensor& input, const Tensor& filter, const Window& window,
                const Finish<T>& finish, Tensor& output, const Workspace& workspace) {
  // From here on, the filters of one channel fill vectors of their own.
  constexpr int64_t kFewestDirectFilters = 8;
  const Matrix<T> to{output.mutable_data<T>(), ChannelsOf(output)};
  const int64_t images = output.dim(0);
  if (filter.size() == 0) {
    std::fill_n(to.data, output.size(), T{});
    return FinishInPlace(finish, to, {0, 0, PixelsOf(output), to.row_stride});
  }
  const int64_t groups = ChannelsOf(input) / filter.dim(1);
  const int64_t filters = filter.dim(0) / groups;
  if (groups > 1 && filter.dim(1) == 1 && filters < kFewestDirectFilters) {
    const DerivedForm taps(ChannelsLast(FilterByGroup(filter, 1)), workspace);
    return ConvolveDepthwise(WithChannelsRepeated(input, filters, workspace).data<T>(),
                             taps.as<T>(), window, images, finish, to, workspace);
  }
  const PackedMatrices<T> matrices(ChannelsLast(FilterByGroup(filter, groups)),
                                   window.taps() * filter.dim(1), filters, workspace);
  if constexpr (std::is_same_v<T, float>) {
    if (groups == 1 && SuitsWinograd(matrices, window, images) &&
        ConvolveByWinograd(Dense(input, workspace).data<T>(), matrices, window, images, finish, to,
                           workspace)) {
      return;
    }
  }
  ConvolveDirectly(input, matrices, window, finish, to, workspace);
}

// Each input pixel, times the filter, is a patch to add to the output. Threads share the products;
// the patches overlap, and are added by one.
template <class T>
void SpreadPatches(const Tensor& input, const Tensor& filter, const Window& window, Tensor& output,
                   const Workspace& workspace) {
  const int64_t channels = filter.dim(1);
  const int64_t groups = ChannelsOf(output) / channels;
  const int64_t size = window.taps() * channels;
  const PackedMatrices<T> matrices(FilterByGroup(filter, groups), filter.dim(0) / groups, size,
                                   workspace);
  const Matrix<const T> from{input.data<T>(), ChannelsOf(input)};
  const Matrix<T> to{output.mutable_data<T>(), ChannelsOf(output)};
  const int64_t pixels = PixelsOf(input);
  const int64_t step = std::min(pixels, RowsPerBlock(size * sizeof(T)) * workspace.threads());
  Tensor scratch = Tensor::Allocate(input.dtype(), {step, size}, workspace.account());
  const Matrix<T> patches{scratch.mutable_data<T>(), size};
  for (int64_t first = 0; first < pixels; first += step) {
    const int64_t rows = std::min(step, pixels - first);
    for (int64_t group = 0; group < groups; ++group) {
      workspace.CheckCancelled();
      workspace.ForEachRange(rows, matrices.RowNanoseconds(), 24, [&](int64_t begin, int64_t end) {
        matrices.Multiply(from.From(first, group * matrices.depth()), group, patches,
                          {begin, 0, end - begin, size}, workspace);
      });
      window.ForEachRun(first, first + rows, [&](const WindowRun& run) {
        BestWindowLoops<T>().scatter_patches(window, run, channels, &patches(run.output - first, 0),
                                             to.From(0, group * channels));
      });
    }
  }
}

}  // namespace

void Convolve(const Tensor& input, const Tensor& filter, const Window& window,
              const ConvolutionSteps& steps, Tensor& output, const Workspace& workspace) {
  Dispatch<float, double>(input.dtype(), [&]<class T>(T) {
    ConvolveAs(input, filter, window, FinishOf<T>(steps), output, workspace);
  });
}

void ClampAndActivate(const ConvolutionSteps& steps, Tensor& values, const Workspace& workspace) {
  Dispatch<float, double>(values.dtype(), [&]<class T>(T) {
    const Finish<T> finish =
        FinishOf<T>({.low = steps.low, .high = steps.high, .activation = steps.activation});
    workspace.ForEachRange(values.size(), 0.3, 1, [&](int64_t begin, int64_t end) {
      FinishInPlace<T>(finish, {values.mutable_data<T>(), 0}, {0, begin, 1, end - begin});
    });
  });
}

void ConvolveTransposed(const Tensor& input, const Tensor& filter, const Window& window,
                        Tensor& output, const Workspace& workspace) {
  std::memset(output.mutable_data(), 0, output.bytes());
  if (input.size() == 0) return;
  Dispatch<float, double>(input.dtype(), [&]<class T>(T) {
    SpreadPatches<T>(input, filter, window, output, workspace);
  });
}

}  // namespace graphd::kernels
