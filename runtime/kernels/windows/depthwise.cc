#include "runtime/kernels/windows/depthwise.h"

#include "runtime/kernels/rounding.h"
#include "runtime/kernels/windows/depthwise_loops.h"
#include "runtime/kernels/windows/window_loops.h"

namespace graphd::kernels {
namespace {

template <class T>
struct DepthwiseConvolution {
  void RunByRuns() const {
    const auto loop = BestWindowLoops<T>().depthwise;
    workspace.ForEachRange(
        images * window.outputs(), PixelNanoseconds(), 1, [&](int64_t begin, int64_t end) {
          window.ForEachRun(begin, end, [&](const WindowRun& run) {
            loop({window, run, channels, {input, channels}, &output(run.output, 0)}, filter,
                 finish);
            Activate(finish.activation, output, {run.output, 0, run.count, channels});
          });
        });
  }

  // Strips go down a few lines before they go across, so that the lines that they share stay in
  // the first-level cache.
  void RunByStrips(DepthwiseLoop<T> loop) const {
    constexpr int64_t kLines = 2;
    const int64_t across = DivideUp(columns.output, kStripWindows);
    const int64_t lines = images * rows.output;
    const int64_t down = std::min(kLines, DivideUp(lines, 2 * workspace.threads()));
    workspace.ForEachRange(
        DivideUp(lines, down) * across, PixelNanoseconds() * kStripWindows * down, 1,
        [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            const int64_t top = i / across * down;
            RunStrips(loop, {top, std::min(down, lines - top)}, i % across * kStripWindows);
          }
        });
  }

  void RunStrips(DepthwiseLoop<T> loop, Interval lines, int64_t x) const {
    const int64_t left = columns.Start(x);
    DepthwiseStrip<T> strip{.channels = channels,
                            .windows = std::min<int64_t>(kStripWindows, columns.output - x),
                            .input = input,
                            .line_stride = rows.dilation * columns.input * channels,
                            .live_columns = LiveBits(left, columns.input),
                            .output = output.data,
                            .finish = &finish};
    int64_t image = lines.first / rows.output;
    int64_t y = lines.first % rows.output;
    for (int64_t line = lines.first; line < lines.first + lines.count; ++line) {
      const Interval taps = rows.TapsWithin(y, 0, rows.input);
      const int64_t top = image * rows.input + rows.Start(y) + taps.first * rows.dilation;
      const int64_t pixel = line * columns.output + x;
      strip.lines = taps.count;
      strip.from = (top * columns.input + left) * channels;
      strip.filter = filter + (taps.count > 0 ? taps.first * columns.size * channels : 0);
      strip.to = pixel * channels;
      loop(strip);
      Activate(finish.activation, output, {pixel, 0, strip.windows, channels});
      if (++y == rows.output) y = 0, ++image;
    }
  }

  double PixelNanoseconds() const { return 0.01 * (window.taps() + 4.0) * (channels + 16.0); }

  const T* input;
  const T* filter;
  const Window& window;
  int64_t images;
  const Finish<T>& finish;
  Matrix<T> output;
  const Workspace& workspace;
  const int64_t channels = output.row_stride;
  const WindowAxis& rows = window.axes[1];
  const WindowAxis& columns = window.axes[2];
};

}  // namespace

template <class T>
void ConvolveDepthwise(const T* input, const T* filter, const Window& window, int64_t images,
                       const Finish<T>& finish, Matrix<T> output, const Workspace& workspace) {
  const DepthwiseConvolution<T> convolution{input,  filter, window,   images,
                                            finish, output, workspace};
  const DepthwiseLoop<T> loop = FindDepthwiseLoop<T>(window.axes.back(), output.row_stride);
  loop != nullptr&& window.IsPlanar() ? convolution.RunByStrips(loop) : convolution.RunByRuns();
}

template void ConvolveDepthwise(const float*, const float*, const Window&, int64_t,
                                const Finish<float>&, Matrix<float>, const Workspace&);
template void ConvolveDepthwise(const double*, const double*, const Window&, int64_t,
                                const Finish<double>&, Matrix<double>, const Workspace&);

}  // namespace graphd::kernels
