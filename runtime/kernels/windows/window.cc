#include "runtime/kernels/windows/window.h"

#include "runtime/kernels/rounding.h"

namespace graphd::kernels {
namespace {

// How many outputs from `position` on have the same taps within the input.
int64_t RunLength(const WindowAxis& axis, int64_t position) {
  const int64_t room = axis.input - axis.Start(position) - axis.span();
  if (axis.Start(position) < 0 || room < 0) return 1;
  return std::min(room / axis.stride + 1, axis.output - position);
}

void FindTaps(const Window& window, int64_t image, WindowRun& run) {
  run.tap = 0;
  run.input = image;
  for (int i = 0; i < kWindowAxes; ++i) {
    const WindowAxis& axis = window.axes[i];
    const Interval taps = axis.TapsWithin(run.position[i], 0, axis.input);
    if (taps.count == 0) {
      run.taps = {};
      return;
    }
    run.taps[i] = taps.count;
    run.tap = run.tap * axis.size + taps.first;
    run.input = run.input * axis.input + axis.Start(run.position[i]) + taps.first * axis.dilation;
  }
}

}  // namespace

Interval WindowAxis::TapsWithin(int64_t position, int64_t low, int64_t high) const {
  const int64_t start = Start(position);
  const int64_t first = start >= low ? 0 : DivideUp(low - start, dilation);
  const int64_t end = start + span() <= high ? size : DivideUp(high - start, dilation);
  return {first, std::max<int64_t>(end - first, 0)};
}

bool Window::IsPointwise() const {
  return std::ranges::all_of(axes, [](const WindowAxis& axis) {
    return axis.size == 1 && axis.stride == 1 && axis.pad_before == 0 && axis.input == axis.output;
  });
}

bool Window::IsPlanar() const {
  const WindowAxis& axis = axes.front();
  return axis.size == 1 && axis.input == 1 && axis.output == 1 && axis.pad_before == 0;
}

void Window::ForEachRun(int64_t begin, int64_t end,
                        absl::FunctionRef<void(const WindowRun&)> visit) const {
  WindowRun run{};
  int64_t image = begin;
  for (int i = kWindowAxes - 1; i >= 0; --i) {
    run.position[i] = image % axes[i].output;
    image /= axes[i].output;
  }
  for (run.output = begin; run.output < end; run.output += run.count) {
    run.count = std::min(RunLength(axes.back(), run.position.back()), end - run.output);
    FindTaps(*this, image, run);
    visit(run);
    run.position.back() += run.count;
    for (int i = kWindowAxes - 1; i >= 0 && run.position[i] == axes[i].output; --i) {
      run.position[i] = 0;
      ++(i > 0 ? run.position[i - 1] : image);
    }
  }
}

}  // namespace graphd::kernels
