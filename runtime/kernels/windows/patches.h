#pragma once

#include "runtime/kernels/products/gemm.h"
#include "runtime/kernels/rounding.h"
#include "runtime/kernels/windows/window.h"

// A convolution is the product of its patches, a row for each output pixel, with its filter.
namespace graphd::kernels {

// Calls `visit(image_offset, patch_offset, count)` for each stretch of a run's patches that is
// contiguous in the image too.
template <class Visitor>
[[gnu::always_inline]] inline void ForEachStretch(const Window& window, const WindowRun& run,
                                                  int64_t channels, int64_t pixel_stride,
                                                  int64_t patch_stride, Visitor visit) {
  const WindowAxis axis = window.axes.back();
  const bool whole_lines = axis.dilation == 1 && channels == pixel_stride;
  const int64_t stretches = whole_lines ? 1 : run.taps.back();
  const int64_t length = whole_lines ? run.taps.back() * channels : channels;
  const int64_t count = run.count;
  window.ForEachLine(
      run, [&](int64_t pixel, int64_t tap) __attribute__((always_inline)) {
        for (int64_t i = 0; i < count; ++i) {
          for (int64_t k = 0; k < stretches; ++k) {
            visit((pixel + i * axis.stride + k * axis.dilation) * pixel_stride,
                  i * patch_stride + (tap + k) * channels, length);
          }
        }
      });
}

inline constexpr int64_t kMostRowsPerBlock = 1024;

// A block of patches stays in the second-level cache, unless that leaves too few rows to pay for
// reading the filter. Patches that are read where they lie take no bytes.
inline int64_t RowsPerBlock(int64_t patch_bytes) {
  constexpr int64_t kBlockBytes = 256 << 10;
  return std::clamp<int64_t>(kBlockBytes / std::max<int64_t>(patch_bytes, 1), 64,
                             kMostRowsPerBlock);
}

// Cuts that product's result into tasks. Threads share out the pixels, as the layers before and
// after do, unless the filter is much the larger operand.
class PatchBlocks {
 public:
  PatchBlocks(int64_t pixels, int64_t columns, int64_t most_rows, int64_t column_granule,
              int64_t threads, int64_t most_columns_per_row = 4)
      : pixels_(pixels),
        columns_(columns),
        column_step_(
            RoundUp(DivideUp(columns, columns > most_columns_per_row * pixels ? threads : 1),
                    column_granule)),
        across_(DivideUp(columns, column_step_)),
        row_step_(
            DivideUp(pixels, RoundUp(DivideUp(pixels, most_rows), DivideUp(threads, across_)))),
        down_(DivideUp(pixels, row_step_)) {}

  int64_t size() const { return across_ * down_; }
  int64_t most_rows() const { return row_step_; }
  Region operator[](int64_t index) const {
    const int64_t row = index % down_ * row_step_;
    const int64_t column = index / down_ * column_step_;
    return {row, column, std::min(row_step_, pixels_ - row),
            std::min(column_step_, columns_ - column)};
  }

 private:
  const int64_t pixels_;
  const int64_t columns_;
  const int64_t column_step_;
  const int64_t across_;
  const int64_t row_step_;
  const int64_t down_;
};

}  // namespace graphd::kernels
