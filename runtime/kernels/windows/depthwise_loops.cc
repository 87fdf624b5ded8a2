#include "runtime/kernels/windows/depthwise_loops.h"

#include <tuple>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/windows/depthwise_loops.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/windows/finish-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

template <int kSize, int kStride, class T, class V>
HWY_INLINE void AddLine(const DepthwiseStrip<T>& strip, int64_t from, const T* filter,
                        V (&sums)[kStripWindows]) {
  const hn::ScalableTag<T> d;
  V weights[kSize];
  HWY_UNROLL(8)
  for (int k = 0; k < kSize; ++k) weights[k] = hn::LoadU(d, filter + k * strip.channels);
  uint32_t live = strip.live_columns;
  asm("" : "+r"(live));  // Or GCC takes each bit out of the loops, and spills them.
  HWY_UNROLL(32)
  for (int j = 0; j < (kStripWindows - 1) * kStride + kSize; ++j, Advance(from, strip.channels)) {
    if (HWY_UNLIKELY((live >> j & 1) == 0)) continue;
    const V x = hn::LoadU(d, strip.input + from);
    HWY_UNROLL(8) for (int i = 0; i < kStripWindows; ++i) {
      const int k = j - i * kStride;
      if (k >= 0 && k < kSize) sums[i] = hn::MulAdd(x, weights[k], sums[i]);
    }
  }
}

template <class T, int kSize, int kStride>
void ConvolveStrip(const DepthwiseStrip<T>& given) {
  const hn::ScalableTag<T> d;
  const DepthwiseStrip<T> strip = given;
  const Finish<T> finish = *strip.finish;
  ForEachOverlappingVector(d, strip.channels, [&](int64_t channel) HWY_ATTR {
    hn::Vec<decltype(d)> sums[kStripWindows];
    HWY_UNROLL(8) for (int i = 0; i < kStripWindows; ++i) sums[i] = hn::Zero(d);
    for (int64_t line = 0; line < strip.lines; ++line) {
      AddLine<kSize, kStride>(strip, strip.from + line * strip.line_stride + channel,
                              strip.filter + line * kSize * strip.channels + channel, sums);
    }
    Finisher(finish, channel, WholeVector())
        .Store(sums, strip.windows, {strip.output, strip.channels}, strip.to + channel);
  });
}

template <class T>
DepthwiseLoop<T> FindLoop(const WindowAxis& axis, int64_t channels) {
  if (axis.dilation != 1 || axis.stride > 2 || channels < kLanes<hn::ScalableTag<T>>)
    return nullptr;
  if (axis.size == 3) return axis.stride == 1 ? ConvolveStrip<T, 3, 1> : ConvolveStrip<T, 3, 2>;
  if (axis.size == 5) return axis.stride == 1 ? ConvolveStrip<T, 5, 1> : ConvolveStrip<T, 5, 2>;
  return axis.size == 7 && axis.stride == 1 ? ConvolveStrip<T, 7, 1> : nullptr;
}

auto FindDepthwiseLoops(const WindowAxis& axis, int64_t channels) {
  return std::tuple(FindLoop<float>(axis, channels), FindLoop<double>(axis, channels));
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(FindDepthwiseLoops);

template <class T>
DepthwiseLoop<T> FindDepthwiseLoop(const WindowAxis& columns, int64_t channels) {
  return std::get<DepthwiseLoop<T>>(HWY_DYNAMIC_DISPATCH(FindDepthwiseLoops)(columns, channels));
}

template DepthwiseLoop<float> FindDepthwiseLoop(const WindowAxis&, int64_t);
template DepthwiseLoop<double> FindDepthwiseLoop(const WindowAxis&, int64_t);

}  // namespace graphd::kernels
#endif
