#include "runtime/kernels/windows/convolution.h"

#include <cstring>

#include "runtime/kernels/windows/direct.h"
#include "runtime/kernels/windows/patches.h"
#include "runtime/kernels/windows/prepared_filter.h"
#include "runtime/kernels/windows/window_loops.h"

namespace graphd::kernels {
namespace {

int64_t ChannelsOf(const Tensor& image) { return image.shape().dims().back(); }
int64_t PixelsOf(const Tensor& image) { return image.size() / ChannelsOf(image); }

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
    PreparedFilter<T>(filter, ChannelsOf(input), workspace)
        .Convolve(input, window, FinishOf<T>(steps), output.mutable_data<T>(), workspace);
  });
}

bool MayOverwriteResidual(const Tensor& filter) {
  const int64_t channels = filter.dim(1);
  return channels > 1 && filter.size() == filter.dim(0) * channels &&
         channels * static_cast<int64_t>(SizeOf(filter.dtype())) <= kBlockDepthBytes;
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
