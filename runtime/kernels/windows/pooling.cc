#include "runtime/kernels/windows/pooling.h"

#include <cmath>

#include "runtime/kernels/windows/thin_runs.h"

namespace graphd::kernels {
namespace {

void ForEachRunOf(const Tensor& output, const Window& window, double nanoseconds_each_tap,
                  const Workspace& workspace, absl::FunctionRef<void(const WindowRun&)> visit) {
  const int64_t channels = output.shape().dims().back();
  const double nanoseconds = nanoseconds_each_tap * (window.taps() + 2.0) * (channels + 16.0);
  workspace.ForEachRange(output.size() / channels, nanoseconds, 1,
                         [&](int64_t begin, int64_t end) { window.ForEachRun(begin, end, visit); });
}

int64_t Divisor(Pooling pooling, const Window& window, const WindowRun& run) {
  if (pooling == Pooling::kSum) return 1;
  if (pooling == Pooling::kMean) return run.live_taps();
  // A last window may reach past even the padding.
  int64_t taps = 1;
  for (int i = 0; i < kWindowAxes; ++i) {
    const WindowAxis& axis = window.axes[i];
    taps *= axis.TapsWithin(run.position[i], -axis.pad_before, axis.input + axis.pad_after).count;
  }
  return taps;
}

// Finds, for each channel, the pixel with the maximum of window `index` of a run.
template <class T>
void LocateMaxima(Matrix<const T> input, const Window& window, const WindowRun& run, int64_t index,
                  int64_t* best) {
  const int64_t channels = input.row_stride;
  const WindowAxis& axis = window.axes.back();
  std::fill_n(best, channels, run.input + index * axis.stride);
  window.ForEachLine(run, [&](int64_t start, int64_t) {
    for (int64_t k = 0; k < run.taps.back(); ++k) {
      const int64_t pixel = start + index * axis.stride + k * axis.dilation;
      for (int64_t c = 0; c < channels; ++c) {
        const T so_far = input(best[c], c);
        best[c] = input(pixel, c) <= so_far || std::isnan(so_far) ? best[c] : pixel;
      }
    }
  });
  const int64_t first_of_image = run.input - run.input % window.inputs();
  for (int64_t c = 0; c < channels; ++c) best[c] -= first_of_image;
}

}  // namespace

void Pool(Pooling pooling, const Tensor& input, const Window& window, Tensor& output,
          const Workspace& workspace) {
  const int64_t channels = output.shape().dims().back();
  Dispatch<float, double>(input.dtype(), [&]<class T>(T) {
    const WindowLoops<T>& loops = BestWindowLoops<T>();
    ForEachRunOf(output, window, 0.03, workspace, [&](const WindowRun& run) {
      T* const to = output.mutable_data<T>() + run.output * channels;
      const Slide<T> slide{window, run, channels, {input.data<T>(), channels}, to};
      const auto fold = [&](const Slide<T>& some) {
        if (pooling == Pooling::kMax) return loops.maximum(some);
        loops.sum(some, static_cast<T>(Divisor(pooling, window, run)));
      };
      IsThin(window, channels) ? FoldJoined(slide, fold) : fold(slide);
    });
  });
}

void ArgMaxPool(const Tensor& input, const Window& window, Tensor& output,
                const Workspace& workspace) {
  const int64_t channels = output.shape().dims().back();
  const Matrix<int64_t> to{output.mutable_data<int64_t>(), channels};
  Dispatch<float, double>(input.dtype(), [&]<class T>(T) {
    ForEachRunOf(output, window, 1, workspace, [&](const WindowRun& run) {
      if (run.live_taps() == 0) {
        std::fill_n(&to(run.output, 0), run.count * channels, -1);
        return;
      }
      for (int64_t i = 0; i < run.count; ++i) {
        LocateMaxima<T>({input.data<T>(), channels}, window, run, i, &to(run.output + i, 0));
      }
    });
  });
}

}  // namespace graphd::kernels
