#include "runtime/kernels/windows/window_loops.h"

#include <absl/container/fixed_array.h>

#include <span>
#include <tuple>

#include "runtime/kernels/windows/patches.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/windows/window_loops.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/elementwise/arithmetic-inl.h"
#include "runtime/kernels/windows/finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

template <class T>
HWY_FLATTEN void ScatterPatches(const Window& window, const WindowRun& run, int64_t channels,
                                const T* patches, Matrix<T> image) {
  const hn::ScalableTag<T> d;
  ForEachStretch(window, run, channels, image.row_stride, window.taps() * channels,
                 [&](int64_t to, int64_t from, int64_t count) HWY_ATTR {
                   ForEachVector(d, count, [&](int64_t i, auto part) HWY_ATTR {
                     T* const sum = image.data + to + i;
                     part.Store(part.Load(d, sum) + part.Load(d, patches + from + i), d, sum);
                   });
                 });
}

// A way to fold the taps of a window into one value.
template <class T>
struct WeightedSum {
  static constexpr T kStart = 0;
  HWY_INLINE auto Step(auto d, auto total, auto x, auto part, int64_t weight) const {
    return hn::MulAdd(x, part.Load(d, filter + weight), total);
  }
  HWY_INLINE auto Ending(int64_t channel, auto part) const {
    return Finisher(finish, channel, part);
  }

  const T* filter;
  Finish<T> finish;
};

template <class T>
struct Largest {
  static constexpr T kStart = -std::numeric_limits<T>::infinity();
  HWY_INLINE auto Step(auto d, auto total, auto x, auto, int64_t) const {
    return Maximum()(d, total, x);
  }
  HWY_INLINE auto Ending(int64_t, auto) const {
    return [](auto total, int64_t) HWY_ATTR { return total; };
  }
};

template <class T>
struct DividedSum {
  static constexpr T kStart = 0;
  HWY_INLINE auto Step(auto, auto total, auto x, auto, int64_t) const { return total + x; }
  HWY_INLINE auto Ending(int64_t, auto) const {
    return [*this](auto total, int64_t)
               HWY_ATTR { return total / hn::Set(hn::ScalableTag<T>(), divisor); };
  }

  T divisor;
};

// Where one tap of a run's first window lies in the image and in the filter.
struct Tap {
  int64_t input;
  int64_t weight;
};
using Taps = absl::FixedArray<Tap, 49>;

// Several windows and vectors of channels at once share the loads of weights, and hide each other's
// latency.
template <int kWindows, int kVectors, class T, class Fold, class Part>
HWY_INLINE void FoldTile(const Slide<T>& slide, std::span<const Tap> taps, int64_t first,
                         int64_t channel, const Fold& fold, Part part) {
  const hn::ScalableTag<T> d;
  constexpr int64_t kStep = kLanes<decltype(d)>;
  const int64_t channels = slide.channels;
  const int64_t window_step = slide.window.axes.back().stride * channels;
  const T* const from = slide.from.data + first * window_step + channel;
  T* const to = slide.to + first * channels + channel;
  const int64_t offset = (slide.run.output + first) * channels + channel;
  hn::Vec<decltype(d)> totals[kVectors][kWindows];
  HWY_UNROLL(8) for (int v = 0; v < kVectors; ++v) {
    HWY_UNROLL(8) for (int i = 0; i < kWindows; ++i) totals[v][i] = hn::Set(d, Fold::kStart);
  }
  for (const Tap tap : taps) {
    HWY_UNROLL(8) for (int v = 0; v < kVectors; ++v) {
      HWY_UNROLL(8) for (int i = 0; i < kWindows; ++i) {
        const auto x = part.Load(d, from + tap.input + i * window_step + v * kStep);
        totals[v][i] = fold.Step(d, totals[v][i], x, part, tap.weight + channel + v * kStep);
      }
    }
  }
  HWY_UNROLL(8) for (int v = 0; v < kVectors; ++v) {
    const auto end = fold.Ending(channel + v * kStep, part);
    HWY_UNROLL(8) for (int i = 0; i < kWindows; ++i) {
      const int64_t at = i * channels + v * kStep;
      part.Store(end(totals[v][i], offset + at), d, to + at);
    }
  }
}

template <int kWindows, int kVectors, class T, class Fold>
HWY_INLINE void FoldSomeWindows(const Slide<T>& slide, std::span<const Tap> taps, int64_t first,
                                const Fold& fold) {
  const hn::ScalableTag<T> d;
  constexpr int64_t kWidth = kVectors * kLanes<decltype(d)>;
  int64_t channel = 0;
  for (; channel + kWidth <= slide.channels; channel += kWidth) {
    FoldTile<kWindows, kVectors>(slide, taps, first, channel, fold, WholeVector());
  }
  ForEachVector(d, slide.channels - channel, [&](int64_t i, auto part) HWY_ATTR {
    FoldTile<kWindows, 1>(slide, taps, first, channel + i, fold, part);
  });
}

template <class T, class Fold>
HWY_FLATTEN void FoldWindows(const Slide<T>& given, const Fold fold, int64_t tap_stride = 0) {
  constexpr int kTogether = 5;
  // Copies, which the stores cannot alias.
  const Window window = given.window;
  const WindowRun run = given.run;
  const Slide<T> slide{window, run, given.channels, given.from, given.to};
  Taps taps(run.live_taps());
  Tap* next = taps.data();
  window.ForEachLine(run, [&](int64_t pixel, int64_t tap) HWY_ATTR {
    for (int64_t k = 0; k < run.taps.back(); ++k) {
      *next++ = {(pixel + k * window.axes.back().dilation) * slide.from.row_stride,
                 (tap + k) * tap_stride};
    }
  });
  if (run.count < kTogether) {
    for (int64_t i = 0; i < run.count; ++i) FoldSomeWindows<1, 4>(slide, taps, i, fold);
    return;
  }
  // The last few overlap those before them.
  for (int64_t i = 0; i < run.count; i += kTogether) {
    FoldSomeWindows<kTogether, 2>(slide, taps, std::min(i, run.count - kTogether), fold);
  }
}

template <class T>
void Depthwise(const Slide<T>& slide, Matrix<const T> filter, const Finish<T>& finish) {
  FoldWindows(slide, WeightedSum<T>{filter.data, finish}, filter.row_stride);
}

template <class T>
void WindowMaximum(const Slide<T>& slide) {
  FoldWindows(slide, Largest<T>());
}

template <class T>
void WindowSum(const Slide<T>& slide, T divisor) {
  FoldWindows(slide, DividedSum<T>{divisor});
}

template <class T>
HWY_FLATTEN void FinishRegion(const Finish<T>& given, Matrix<T> y, const Region& region) {
  const hn::ScalableTag<T> d;
  const Finish<T> finish = given;
  const int64_t rows = region.rows;
  const int64_t first = region.row * y.row_stride + region.column;
  ForEachVector(d, region.columns, [&](int64_t i, auto part) HWY_ATTR {
    const Finisher finisher(finish, region.column + i, part);
    for (int64_t row = 0, at = first + i; row < rows; ++row, at += y.row_stride) {
      part.Store(finisher(part.Load(d, y.data + at), at), d, y.data + at);
    }
  });
}

template <class T>
HWY_FLATTEN void ActivateRegion(const Activation& activation, Matrix<T> y, const Region& region) {
  const hn::ScalableTag<T> d;
  const bool gapless = region.columns == y.row_stride;
  const int64_t rows = gapless ? 1 : region.rows;
  const int64_t length = gapless ? region.rows * region.columns : region.columns;
  const auto apply = [&](auto function) HWY_ATTR {
    for (int64_t row = 0; row < rows; ++row) {
      T* const run = &y(region.row + row, region.column);
      ForEachVector(d, length, [&](int64_t i, auto part) HWY_ATTR {
        part.Store(function(part.Load(d, run + i)), d, run + i);
      });
    }
  };
  const auto zero = hn::Zero(d);
  const auto one = hn::Set(d, 1);
  const auto slope = hn::Set(d, static_cast<T>(activation.slope));
  const auto offset = hn::Set(d, static_cast<T>(activation.offset));
  if (activation.kind == Activation::kSwish) {
    apply([&](auto x) HWY_ATTR { return x / (one + Exp(d, hn::Neg(x))); });
  } else if (activation.kind == Activation::kHardSwish) {
    apply([&](auto x)
              HWY_ATTR { return x * AtMost(AtLeast(hn::MulAdd(x, slope, offset), zero), one); });
  } else {
    apply([&](auto x) HWY_ATTR { return hn::IfThenElse(x > zero, x, x * slope); });
  }
}

template <class T>
constexpr WindowLoops<T> kLoops{ScatterPatches<T>, Depthwise<T>,    WindowMaximum<T>,
                                WindowSum<T>,      FinishRegion<T>, ActivateRegion<T>};

const auto& WindowLoopsOfEachType() {
  static constexpr std::tuple kBoth{kLoops<float>, kLoops<double>};
  return kBoth;
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(WindowLoopsOfEachType);

template <class T>
const WindowLoops<T>& BestWindowLoops() {
  return std::get<WindowLoops<T>>(HWY_DYNAMIC_DISPATCH(WindowLoopsOfEachType)());
}

template const WindowLoops<float>& BestWindowLoops();
template const WindowLoops<double>& BestWindowLoops();

}  // namespace graphd::kernels
#endif
