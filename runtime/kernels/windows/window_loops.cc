#include "runtime/kernels/windows/window_loops.h"

#include <tuple>

#include "runtime/kernels/windows/patches.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/windows/window_loops.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/elementwise/arithmetic-inl.h"
#include "runtime/kernels/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

template <class T>
HWY_FLATTEN void GatherPatches(const Slide<T>& slide) {
  const hn::ScalableTag<T> d;
  const T* const image = slide.from.data;
  T* const patches = slide.to;
  if (slide.run.live_taps() < slide.window.taps()) {
    std::fill_n(patches, slide.run.count * slide.window.taps() * slide.channels, T{});
  }
  ForEachStretch(slide.window, slide.run, slide.channels, slide.from.row_stride,
                 slide.window.taps() * slide.channels,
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
  ForEachStretch(window, run, channels, image.row_stride, window.taps() * channels,
                 [&](int64_t to, int64_t from, int64_t count) HWY_ATTR {
                   ForEachVector(d, count, [&](int64_t i, auto part) HWY_ATTR {
                     T* const sum = image.data + to + i;
                     part.Store(part.Load(d, sum) + part.Load(d, patches + from + i), d, sum);
                   });
                 });
}

// Finishes one vector of channels, at any pixel.
template <class T, class Part>
class Finisher {
 public:
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;

  HWY_INLINE Finisher(const Finish<T>& finish, int64_t channel, Part part)
      : scale_(finish.scale ? part.Load(D(), finish.scale + channel) : hn::Set(D(), 1)),
        shift_(finish.scale ? part.Load(D(), finish.shift + channel) : hn::Set(D(), T{-0.0})),
        low_(hn::Set(D(), finish.low)),
        high_(hn::Set(D(), finish.high)),
        residual_(finish.residual),
        part_(part) {}

  // `offset` is that of the result in its image.
  HWY_INLINE V operator()(V x, int64_t offset) const {
    x = hn::MulAdd(x, scale_, shift_);
    if (residual_ != nullptr) x = x + part_.Load(D(), residual_ + offset);
    x = hn::IfThenElse(x < low_, low_, x);  // Unlike Max, this keeps NaN.
    return hn::IfThenElse(x > high_, high_, x);
  }

 private:
  const V scale_;
  const V shift_;
  const V low_;
  const V high_;
  const T* const residual_;
  const Part part_;
};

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
    const auto end = fold.Ending(channel, part);
    HWY_UNROLL(8) for (int i = 0; i < kWindows; ++i) {
      const int64_t offset = (run.output + first + i) * channels + channel;
      part.Store(end(totals[i], offset), d, to + i * channels + channel);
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
void Depthwise(const Slide<T>& slide, const T* filter, const Finish<T>& finish) {
  FoldWindows(slide, WeightedSum<T>{filter, finish});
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
