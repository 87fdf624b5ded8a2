#pragma once

#include "runtime/kernels/windows/window_loops.h"

// Where the channels leave most of a vector idle, adjacent windows are taken for a single one with
// the channels of all. At a stride, that includes the windows in between, which are then dropped.
namespace graphd::kernels {

// Of such a window.
inline constexpr int64_t kMostJoinedChannels = 256;

inline bool IsThin(const Window& window, int64_t channels) {
  return channels * window.axes.back().stride <= 8;
}

// Calls `fold` with slides that make the same as `slide`, whose channels are thin.
template <class T>
void FoldJoined(const Slide<T>& slide, auto fold) {
  const int64_t stride = slide.window.axes.back().stride;
  const int64_t channels = slide.channels;
  const int64_t step = kMostJoinedChannels / (stride * channels);
  T all[kMostJoinedChannels];
  WindowRun joined = slide.run;
  joined.count = 1;
  for (int64_t first = 0; first < slide.run.count; first += step, joined.input += step * stride) {
    const int64_t count = std::min(step, slide.run.count - first);
    T* const to = slide.to + first * channels;
    fold(Slide<T>{slide.window, joined, ((count - 1) * stride + 1) * channels, slide.from,
                  stride == 1 ? to : all});
    for (int64_t c = 0; c < channels && stride > 1; ++c) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < count; ++i) to[i * channels + c] = all[i * stride * channels + c];
    }
  }
}

}  // namespace graphd::kernels
