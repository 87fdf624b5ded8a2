#pragma once

#include "runtime/kernels/windows/patches.h"
#include "runtime/kernels/windows/window_loops.h"

namespace graphd::kernels {

// At a vertical stride of 1, each line of a filter's taps sees the same patches, some lines further
// down. So those are gathered once, and a convolution is a sum of one product for each line of
// taps. Lines of output are numbered through the batch.
template <class T>
class LinePatches {
 public:
  // For one group. The products must be deep and tall enough to pay for their number.
  static bool Suit(const Window& window, int64_t channels, int64_t images) {
    const auto& [depth, rows, columns] = window.axes;
    return window.IsPlanar() && rows.size > 1 && rows.stride == 1 && rows.dilation == 1 &&
           columns.size * channels >= 48 && window.outputs() >= 64 && images >= 4;
  }

  LinePatches(Matrix<const T> input, const Window& window, const Workspace& workspace)
      : input_(input),
        rows_(window.axes[1]),
        across_{{WindowAxis(), {.input = rows_.input, .output = rows_.input}, window.axes[2]}},
        width_(window.axes[2].output),
        band_(std::max(RowsPerBlock(depth() * sizeof(T)) / width_, 2 * rows_.size)),
        scratch_(workspace.Scratch(std::min(band_ + rows_.size, rows_.input) * width_ * depth() *
                                   sizeof(T))),
        workspace_(workspace) {}

  // Of each product.
  int64_t depth() const { return across_.taps() * input_.row_stride; }

  // Cuts whole lines of output pixels into bands, each within an image.
  void ForEachBand(Interval pixels, absl::FunctionRef<void(Interval)> visit) const {
    for (int64_t line = pixels.first / width_, end = line + pixels.count / width_; line < end;) {
      workspace_.CheckCancelled();
      const int64_t left = std::min(end - line, rows_.output - line % rows_.output);
      const int64_t lines = DivideUp(left, DivideUp(left, band_));
      visit({line * width_, lines * width_});
      line += lines;
    }
  }

  // Calls `visit(tap_line, patches, pixels)` with the pixels for which that line is not padding.
  template <class Visitor>
  void ForEachTapLine(Interval band, Visitor visit) const {
    const int64_t image = band.first / width_ / rows_.output;
    const int64_t top = band.first / width_ % rows_.output;
    const int64_t bottom = top + band.count / width_;
    const int64_t low = std::max<int64_t>(rows_.Start(top), 0);
    const int64_t high = std::min(rows_.Start(bottom - 1) + rows_.size, rows_.input);
    if (low >= high) return;
    const Matrix<const T> patches =
        PatchesOf(input_, input_.row_stride, across_,
                  {(image * rows_.input + low) * width_, (high - low) * width_}, scratch_.as<T>());
    for (int64_t tap_line = 0; tap_line < rows_.size; ++tap_line) {
      const int64_t shift = tap_line - rows_.pad_before;
      const int64_t first = std::max(top, low - shift);
      const int64_t end = std::min(bottom, high - shift);
      if (first >= end) continue;
      visit(tap_line, patches.From((first + shift - low) * width_, 0),
            Interval{band.first + (first - top) * width_, (end - first) * width_});
    }
  }

 private:
  const Matrix<const T> input_;
  const WindowAxis rows_;
  const Window across_;  // One line of taps, over every line of the input.
  const int64_t width_;
  const int64_t band_;  // In lines.
  const Buffer scratch_;
  const Workspace& workspace_;
};

}  // namespace graphd::kernels
