#include "runtime/kernels/windows/bands.h"

#include <absl/container/inlined_vector.h>

#include <cstring>
#include <deque>

#include "runtime/kernels/movement/views.h"
#include "runtime/kernels/rounding.h"
#include "runtime/kernels/windows/pooling.h"
#include "runtime/kernels/windows/prepared_filter.h"

namespace graphd::kernels {
namespace {

// Of the new lines that one band adds to all layers.
constexpr int64_t kBandBytes = 256 << 10;
// A task computes the lines on either side of its own once more, so it needs this many.
constexpr int64_t kFewestLines = 7;

using Layers = std::span<const ConvolutionLayer>;

const WindowAxis& RowsOf(const ConvolutionLayer& layer) { return layer.window.axes[1]; }

Shape ResultShape(const ConvolutionLayer& layer, int64_t images, int64_t lines) {
  return {images, lines, layer.window.axes[2].output, layer.channels};
}

int64_t LineSize(const ConvolutionLayer& layer) {
  return layer.window.axes[2].output * layer.channels;
}

// The lines of the input that some lines of output read.
Interval LinesUnder(const WindowAxis& rows, Interval lines) {
  const int64_t first = std::max<int64_t>(rows.Start(lines.first), 0);
  return {first, std::min(rows.Start(lines.end() - 1) + rows.span(), rows.input) - first};
}

// Whether every line of output reads some of the input, and the layer has a result at all.
bool CanBeCut(const ConvolutionLayer& layer) {
  const WindowAxis& rows = RowsOf(layer);
  return layer.window.inputs() > 0 && layer.window.outputs() > 0 && layer.channels > 0 &&
         rows.pad_before < rows.span() && rows.Start(rows.output - 1) < rows.input;
}

// One thread's way down the images. It holds the latest lines of each layer but the last.
template <class T>
class Descent {
 public:
  Descent(Layers layers, const std::deque<PreparedFilter<T>>& filters, int64_t band_lines,
          const Workspace& workspace)
      : layers_(layers), filters_(filters), workspace_(workspace), held_(layers.size() - 1) {
    for (size_t i = held_.size(); i-- > 0;) {
      const WindowAxis& rows = RowsOf(layers[i + 1]);
      band_lines = std::min((band_lines - 1) * rows.stride + rows.span(), rows.input);
      held_[i].room = Tensor::Allocate(DTypeOf<T>(), ResultShape(layers[i], 1, band_lines),
                                       workspace.account());
    }
  }

  void Start(Tensor image) {
    image_ = std::move(image);
    for (Held& held : held_) held.lines = {};
  }

  // Lines of one layer's result, below any that it has made since Start.
  void Make(size_t index, Interval lines, const Finish<T>& finish, Tensor to) {
    Window window = layers_[index].window;
    WindowAxis& rows = window.axes[1];
    const Interval under = LinesUnder(rows, lines);
    const Tensor input =
        index == 0 ? Narrowed(image_, 1, under.first, under.count) : Hold(index - 1, under);
    rows.pad_before = under.first - rows.Start(lines.first);
    rows.input = under.count;
    rows.output = lines.count;
    if (index == filters_.size()) return Pool(Pooling::kMax, input, window, to, workspace_);
    filters_[index].Convolve(input, window, finish, to.mutable_data<T>(), workspace_);
  }

 private:
  struct Held {
    Tensor room;
    Interval lines = {};
  };

  Tensor Hold(size_t index, Interval lines) {
    Held& held = held_[index];
    const int64_t size = LineSize(layers_[index]);
    const int64_t kept = std::max<int64_t>(held.lines.end() - lines.first, 0);
    T* const room = held.room.template mutable_data<T>();
    std::memmove(room, room + (held.lines.count - kept) * size, kept * size * sizeof(T));
    if (kept < lines.count) {
      Make(index, {lines.first + kept, lines.count - kept}, FinishOf<T>(layers_[index].steps),
           Narrowed(held.room, 1, kept, lines.count - kept));
    }
    held.lines = lines;
    return Narrowed(held.room, 1, 0, lines.count);
  }

  const Layers layers_;
  const std::deque<PreparedFilter<T>>& filters_;
  const Workspace& workspace_;
  absl::InlinedVector<Held, 2> held_;
  Tensor image_;
};

// Of all results but the last, for one line of that.
int64_t BytesBetween(Layers layers, DType dtype) {
  int64_t size = 0;
  for (size_t i = 0; i + 1 < layers.size(); ++i) {
    size += RowsOf(layers[i]).output * LineSize(layers[i]);
  }
  return DivideUp(size * SizeOf(dtype), RowsOf(layers.back()).output);
}

template <class T>
void ConvolveInBands(const Tensor& input, Layers layers, Tensor& output,
                     const Workspace& workspace) {
  std::deque<PreparedFilter<T>> filters;
  for (int64_t channels = input.dim(3); const ConvolutionLayer& layer : layers) {
    if (layer.filter != nullptr) filters.emplace_back(*layer.filter, channels, workspace);
    channels = layer.channels;
  }
  const int64_t height = output.dim(1);
  const int64_t lines = output.dim(0) * height;
  const int64_t most_lines =
      std::max<int64_t>(kBandBytes / BytesBetween(layers, output.dtype()), 2);
  // A few tasks for each thread even out a late start.
  const int64_t threads = workspace.threads();
  const int64_t tasks =
      threads == 1 ? 1 : threads * std::clamp<int64_t>(lines / threads / (4 * kFewestLines), 1, 4);
  const Workspace serial = workspace.Serial();
  workspace.ForEachTask(tasks, [&](int64_t task) {
    const int64_t begin = lines * task / tasks;
    const int64_t end = lines * (task + 1) / tasks;
    const int64_t step = EvenStep(std::min(end - begin, height), most_lines);
    Descent<T> descent(layers, filters, step, serial);
    for (int64_t line = begin, count = 0; line < end; line += count) {
      const int64_t y = line % height;
      if (line == begin || y == 0) descent.Start(Narrowed(input, 0, line / height, 1));
      count = std::min({step, height - y, end - line});
      Finish<T> finish = FinishOf<T>(layers.back().steps);
      if (finish.residual != nullptr) finish.residual += line * LineSize(layers.back());
      descent.Make(layers.size() - 1, {y, count}, finish,
                   Narrowed(Narrowed(output, 0, line / height, 1), 1, y, count));
      serial.CheckCancelled();
    }
  });
}

}  // namespace

void ConvolveInTurn(const Tensor& input, Layers layers, Tensor& output,
                    const Workspace& workspace) {
  const int64_t height = RowsOf(layers.back()).output;
  if (layers.size() > 1 && std::ranges::all_of(layers, CanBeCut) && height > kFewestLines &&
      input.dim(0) * height >= kFewestLines * workspace.threads()) {
    return Dispatch<float, double>(
        input.dtype(), [&]<class T>(T) { ConvolveInBands<T>(input, layers, output, workspace); });
  }
  Tensor image = input;
  for (const ConvolutionLayer& layer : layers) {
    Tensor result = &layer == &layers.back()
                        ? output
                        : Tensor::Allocate(input.dtype(),
                                           ResultShape(layer, input.dim(0), RowsOf(layer).output),
                                           workspace.account());
    if (layer.filter == nullptr) {
      Pool(Pooling::kMax, image, layer.window, result, workspace);
    } else if (result.size() > 0) {
      Convolve(image, *layer.filter, layer.window, layer.steps, result, workspace);
    }
    image = std::move(result);
  }
}

}  // namespace graphd::kernels
