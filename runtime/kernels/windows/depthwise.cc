#include "runtime/kernels/windows/depthwise.h"

#include "runtime/kernels/movement/copy.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/kernels/rounding.h"
#include "runtime/kernels/windows/depthwise_loops.h"
#include "runtime/kernels/windows/thin_runs.h"

namespace graphd::kernels {
namespace {

// Joined windows need each tap repeated, which must not dwarf the filter or leave the cache.
constexpr int64_t kMostJoinedTaps = 2048;

template <class T>
struct DepthwiseConvolution {
  void ForEachSlide(absl::FunctionRef<void(const Slide<T>&)> visit) const {
    workspace.ForEachRange(
        images * window.outputs(), PixelNanoseconds(), 1, [&](int64_t begin, int64_t end) {
          window.ForEachRun(begin, end, [&](const WindowRun& run) {
            visit({window, run, channels, {input, channels}, &output(run.output, 0)});
          });
        });
  }

  void RunByRuns() const {
    const auto loop = BestWindowLoops<T>().depthwise;
    ForEachSlide([&](const Slide<T>& slide) {
      loop(slide, {filter, channels}, finish);
      Activate(finish.activation, output, {slide.run.output, 0, slide.run.count, channels});
    });
  }

  void RunJoined() const {
    const auto loop = BestWindowLoops<T>().depthwise;
    const int64_t taps = window.taps();
    const Buffer scratch = workspace.Scratch((taps + 2) * kMostJoinedChannels * sizeof(T));
    const auto repeated = [&](const T* row, int64_t index) {
      T* const to = scratch.as<T>() + index * kMostJoinedChannels;
      std::copy_n(row, channels, to);
      for (int64_t i = channels; i < kMostJoinedChannels; ++i) to[i] = to[i - channels];
      return to;
    };
    for (int64_t tap = 0; tap < taps; ++tap) repeated(filter + tap * channels, tap);
    Finish<T> affine;
    if (finish.scale != nullptr)
      affine = {repeated(finish.scale, taps), repeated(finish.shift, taps + 1)};
    Finish<T> rest = finish;
    rest.scale = rest.shift = nullptr;
    ForEachSlide([&](const Slide<T>& slide) {
      FoldJoined(slide, [&](const Slide<T>& joined) {
        loop(joined, {scratch.as<T>(), kMostJoinedChannels}, affine);
      });
      FinishInPlace(rest, output, {0, slide.run.output * channels, 1, slide.run.count * channels});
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
  if (IsThin(window, output.row_stride) && window.taps() <= kMostJoinedTaps) {
    return convolution.RunJoined();
  }
  const DepthwiseLoop<T> loop = FindDepthwiseLoop<T>(window.axes.back(), output.row_stride);
  loop != nullptr&& window.IsPlanar() ? convolution.RunByStrips(loop) : convolution.RunByRuns();
}

template void ConvolveDepthwise(const float*, const float*, const Window&, int64_t,
                                const Finish<float>&, Matrix<float>, const Workspace&);
template void ConvolveDepthwise(const double*, const double*, const Window&, int64_t,
                                const Finish<double>&, Matrix<double>, const Workspace&);

Tensor WithChannelsRepeated(const Tensor& image, int64_t count, const Workspace& workspace) {
  if (count == 1) return Dense(image, workspace);
  const Tensor column = Dense(image, workspace).Reshaped({image.size(), 1});
  Shape shape = image.shape();
  shape[shape.rank() - 1] *= count;
  return Dense(BroadcastView(column, {image.size(), count}), workspace).Reshaped(shape);
}

}  // namespace graphd::kernels
