#include "runtime/kernels/windows/window_loops.h"

#include <tuple>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/windows/window_loops.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/elementwise/arithmetic-inl.h"
#include "runtime/kernels/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

// Calls `visit(image_offset, patch_offset, count)` for each stretch of a run's patches that is
// contiguous in the image too.
template <class Visitor>
HWY_INLINE void ForEachStretch(const Window& window, const WindowRun& run, int64_t channels,
                               int64_t pixel_stride, Visitor visit) {
  const WindowAxis axis = window.axes.back();
  const bool whole_lines = axis.dilation == 1 && channels == pixel_stride;
  const int64_t stretches = whole_lines ? 1 : run.taps.back();
  const int64_t length = whole_lines ? run.taps.back() * channels : channels;
  const int64_t patch_size = window.taps() * channels;
  const int64_t count = run.count;
  window.ForEachLine(run, [&](int64_t pixel, int64_t tap) HWY_ATTR {
    for (int64_t i = 0; i < count; ++i) {
      for (int64_t k = 0; k < stretches; ++k) {
        visit((pixel + i * axis.stride + k * axis.dilation) * pixel_stride,
              i * patch_size + (tap + k) * channels, length);
      }
    }
  });
}

template <class T>
HWY_FLATTEN void GatherPatches(const Slide<T>& slide) {
  const hn::ScalableTag<T> d;
  const T* const image = slide.from.data;
  T* const patches = slide.to;
  if (slide.run.live_taps() < slide.window.taps()) {
    std::fill_n(patches, slide.run.count * slide.window.taps() * slide.channels, T{});
  }
  ForEachStretch(slide.window, slide.run, slide.channels, slide.from.row_stride,
                 [&](int64_t from, int64_t to, int64_t count) HWY_ATTR {
                   ForEachVector(d, count, [&](int64_t i, auto part) HWY_ATTR {
                     part.Store(part.Load(d, image + from + i), d, patches + to + i);
                   });
                 });
}

template <class T>
HWY_FLATTEN void ScatterPatches(const Window& window, const WindowRun& run, int64_t channels,
                                const T* patches, Matrix<T> image) {
  const hn::ScalableTag<T> d;
  ForEachStretch(window, run, channels, image.row_stride,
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
  HWY_INLINE auto End(auto, auto total) const { return total; }

  const T* filter;
};

template <class T>
struct Largest {
  static constexpr T kStart = -std::numeric_limits<T>::infinity();
  HWY_INLINE auto Step(auto d, auto total, auto x, auto, int64_t) const {
    return Maximum()(d, total, x);
  }
  HWY_INLINE auto End(auto, auto total) const { return total; }
};

template <class T>
struct DividedSum {
  static constexpr T kStart = 0;
  HWY_INLINE auto Step(auto, auto total, auto x, auto, int64_t) const { return total + x; }
  HWY_INLINE auto End(auto d, auto total) const { return total / hn::Set(d, divisor); }

  T divisor;
};

// Several windows at once share the loads of weights, and hide each other's latency.
template <int kWindows, class T, class Fold>
HWY_INLINE void FoldSomeWindows(const Slide<T>& slide, int64_t first, const Fold fold) {
  const hn::ScalableTag<T> d;
  const Window window = slide.window;
  const WindowRun run = slide.run;
  const int64_t channels = slide.channels;
  const int64_t window_step = window.axes.back().stride * channels;
  const int64_t tap_step = window.axes.back().dilation * channels;
  const T* const from = slide.from.data + first * window_step;
  T* const to = slide.to + first * channels;
  ForEachVector(d, channels, [&](int64_t channel, auto part) HWY_ATTR {
    hn::Vec<decltype(d)> totals[kWindows];
    HWY_UNROLL(8) for (int i = 0; i < kWindows; ++i) totals[i] = hn::Set(d, Fold::kStart);
    window.ForEachLine(run, [&](int64_t pixel, int64_t tap) HWY_ATTR {
      const T* x = from + pixel * channels + channel;
      int64_t weight = tap * channels + channel;
      for (int64_t k = run.taps.back(); k > 0; --k, x += tap_step, weight += channels) {
        HWY_UNROLL(8) for (int i = 0; i < kWindows; ++i) {
          totals[i] = fold.Step(d, totals[i], part.Load(d, x + i * window_step), part, weight);
        }
      }
    });
    HWY_UNROLL(8) for (int i = 0; i < kWindows; ++i) {
      part.Store(fold.End(d, totals[i]), d, to + i * channels + channel);
    }
  });
}

template <class T, class Fold>
HWY_FLATTEN void FoldWindows(const Slide<T>& slide, Fold fold) {
  constexpr int kTogether = 5;
  const int64_t count = slide.run.count;
  if (count < kTogether) {
    for (int64_t i = 0; i < count; ++i) FoldSomeWindows<1>(slide, i, fold);
    return;
  }
  // The last few overlap those before them.
  for (int64_t i = 0; i < count; i += kTogether) {
    FoldSomeWindows<kTogether>(slide, std::min(i, count - kTogether), fold);
  }
}

template <class T>
void Depthwise(const Slide<T>& slide, const T* filter) {
  FoldWindows(slide, WeightedSum<T>{filter});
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
  const auto low = hn::Set(d, finish.low);
  const auto high = hn::Set(d, finish.high);
  const int64_t column = region.column;
  for (int64_t row = region.row; row < region.row + region.rows; ++row) {
    const int64_t start = row * y.row_stride + column;
    ForEachVector(d, region.columns, [&](int64_t i, auto part) HWY_ATTR {
      auto x = part.Load(d, y.data + start + i);
      if (finish.scale != nullptr) {
        x = hn::MulAdd(x, part.Load(d, finish.scale + column + i),
                       part.Load(d, finish.shift + column + i));
      }
      if (finish.residual != nullptr) x = x + part.Load(d, finish.residual + start + i);
      x = hn::IfThenElse(x < low, low, x);  // Unlike Max, this keeps NaN.
      part.Store(hn::IfThenElse(x > high, high, x), d, y.data + start + i);
    });
  }
}

template <class T>
constexpr WindowLoops<T> kLoops{GatherPatches<T>, ScatterPatches<T>, Depthwise<T>,
                                WindowMaximum<T>, WindowSum<T>,      FinishRegion<T>};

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
