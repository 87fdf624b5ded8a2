#include "runtime/kernels/windows/gradient_loops.h"

#include <tuple>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/windows/gradient_loops.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

// Calls `body(gradient, part, for_each_tap)` for each vector of channels of each window. The last
// takes a function of a tap's offsets in the input and in the filter.
template <class T, class Body>
HWY_INLINE void ForEachWindow(const BackwardSlide<T>& slide, Body body) {
  const hn::ScalableTag<T> d;
  const Window window = slide.window;
  const WindowRun run = slide.run;
  const WindowAxis axis = window.axes.back();
  const int64_t channels = slide.channels;
  for (int64_t i = 0; i < run.count; ++i) {
    const T* const gradient = slide.gradient + (run.output + i) * channels;
    ForEachVector(d, channels, [&](int64_t channel, auto part) HWY_ATTR {
      body(part.Load(d, gradient + channel), part, [&](auto visit) HWY_ATTR {
        window.ForEachLine(run, [&](int64_t pixel, int64_t tap) HWY_ATTR {
          for (int64_t k = 0; k < run.taps.back(); ++k) {
            visit((pixel + i * axis.stride + k * axis.dilation) * channels + channel,
                  (tap + k) * channels + channel);
          }
        });
      });
    });
  }
}

template <class T, class V, class Part>
HWY_INLINE void AddTo(T* sum, V term, Part part) {
  const hn::ScalableTag<T> d;
  part.Store(part.Load(d, sum) + term, d, sum);
}

template <class T>
HWY_FLATTEN void MaximumGradient(const BackwardSlide<T>& given) {
  const hn::ScalableTag<T> d;
  const BackwardSlide<T> slide = given;
  ForEachWindow(slide, [&](auto gradient, auto part, auto for_each_tap) HWY_ATTR {
    auto largest = hn::Zero(d);
    bool first = true;
    for_each_tap([&](int64_t at, int64_t) HWY_ATTR {
      const auto x = part.Load(d, slide.operand + at);
      largest = first ? x : hn::IfThenElse(x > largest, x, largest);
      first = false;
    });
    // A window that starts with NaN gives its gradient to that.
    const auto ordered = largest == largest;
    for_each_tap([&](int64_t at, int64_t) HWY_ATTR {
      const auto hit = hn::Or(part.Load(d, slide.operand + at) == largest, hn::Not(ordered));
      AddTo(slide.sums + at, hn::IfThenElseZero(hit, gradient), part);
      gradient = hn::IfThenZeroElse(hit, gradient);
    });
  });
}

template <class T>
HWY_FLATTEN void MeanGradient(const BackwardSlide<T>& given) {
  const BackwardSlide<T> slide = given;
  const auto share = hn::Set(hn::ScalableTag<T>(), 1 / static_cast<T>(slide.run.live_taps()));
  ForEachWindow(slide, [&](auto gradient, auto part, auto for_each_tap) HWY_ATTR {
    for_each_tap([&](int64_t at, int64_t)
                     HWY_ATTR { AddTo(slide.sums + at, gradient * share, part); });
  });
}

template <class T, bool kOfFilter>
HWY_FLATTEN void DepthwiseGradient(const BackwardSlide<T>& given) {
  const hn::ScalableTag<T> d;
  const BackwardSlide<T> slide = given;
  ForEachWindow(slide, [&](auto gradient, auto part, auto for_each_tap) HWY_ATTR {
    for_each_tap([&](int64_t in_image, int64_t in_filter) HWY_ATTR {
      const auto factor = part.Load(d, slide.operand + (kOfFilter ? in_image : in_filter));
      AddTo(slide.sums + (kOfFilter ? in_filter : in_image), gradient * factor, part);
    });
  });
}

// A whole number of pixels goes into each vector, so that a lane keeps to one channel.
template <class T>
HWY_FLATTEN void JoinedFilterGradient(const BackwardSlide<T>& slide) {
  const hn::ScalableTag<T> d;
  constexpr int64_t kStep = kLanes<decltype(d)>;
  const int64_t channels = slide.channels;
  if (channels > kStep) return DepthwiseGradient<T, true>(slide);
  const int64_t step = kStep - kStep % channels;
  const int64_t length = slide.run.count * channels;
  const T* const gradient = slide.gradient + slide.run.output * channels;
  slide.window.ForEachLine(slide.run, [&](int64_t pixel, int64_t tap) HWY_ATTR {
    for (int64_t k = 0; k < slide.run.taps.back(); ++k) {
      const T* const input =
          slide.operand + (pixel + k * slide.window.axes.back().dilation) * channels;
      auto sum = hn::Zero(d);
      int64_t i = 0;
      for (; i + kStep <= length; i += step) {
        sum = hn::MulAdd(hn::LoadU(d, input + i), hn::LoadU(d, gradient + i), sum);
      }
      T lanes[kStep];
      hn::StoreU(sum, d, lanes);
      for (int64_t c = 0; c < channels; ++c) {
        T total = 0;
        for (int64_t j = c; j < step && i > 0; j += channels) total += lanes[j];
        for (int64_t j = i + c; j < length; j += channels) total += input[j] * gradient[j];
        slide.sums[(tap + k) * channels + c] += total;
      }
    }
  });
}

template <class T>
constexpr GradientLoops<T> kLoops{MaximumGradient<T>, MeanGradient<T>, DepthwiseGradient<T, false>,
                                  DepthwiseGradient<T, true>, JoinedFilterGradient<T>};

const auto& GradientLoopsOfEachType() {
  static constexpr std::tuple kBoth{kLoops<float>, kLoops<double>};
  return kBoth;
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(GradientLoopsOfEachType);

template <class T>
const GradientLoops<T>& BestGradientLoops() {
  return std::get<GradientLoops<T>>(HWY_DYNAMIC_DISPATCH(GradientLoopsOfEachType)());
}

template const GradientLoops<float>& BestGradientLoops();
template const GradientLoops<double>& BestGradientLoops();

}  // namespace graphd::kernels
#endif
