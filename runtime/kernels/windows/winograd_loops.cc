#include "runtime/kernels/windows/winograd_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/windows/winograd_loops.cc"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::winograd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The polynomials are evaluated at 0, a, -a, b, -b and infinity. These are exact in binary, and
// round less than the usual 1 and 2.
constexpr float kA = 0.625F;
constexpr float kB = 1.5F;
constexpr float kAA = kA * kA;
constexpr float kBB = kB * kB;

using Tag = hn::CappedTag<float, kChannelStep>;
using Vector = hn::Vec<Tag>;
constexpr int kLanes = hn::MaxLanes(Tag());

HWY_INLINE Vector PlusTimes(Vector x, float factor, Vector y) {
  return hn::MulAdd(hn::Set(Tag(), factor), y, x);
}

// Along one axis: `x(i)` gives the elements, and `put(i, value)` takes the results.
HWY_INLINE void Spread(auto x, auto put) {
  const Vector d[kSide] = {x(0), x(1), x(2), x(3), x(4), x(5)};
  const Vector even_a = PlusTimes(d[4], -kBB, d[2]);
  const Vector odd_a = PlusTimes(d[3], -kBB, d[1]);
  const Vector even_b = PlusTimes(d[4], -kAA, d[2]);
  const Vector odd_b = PlusTimes(d[3], -kAA, d[1]);
  put(0, PlusTimes(PlusTimes(d[4], -kAA - kBB, d[2]), kAA * kBB, d[0]));
  put(1, PlusTimes(even_a, kA, odd_a));
  put(2, PlusTimes(even_a, -kA, odd_a));
  put(3, PlusTimes(even_b, kB, odd_b));
  put(4, PlusTimes(even_b, -kB, odd_b));
  put(5, PlusTimes(PlusTimes(d[5], -kAA - kBB, d[3]), kAA * kBB, d[1]));
}

HWY_INLINE void Collect(auto x, auto put) {
  const Vector m[kSide] = {x(0), x(1), x(2), x(3), x(4), x(5)};
  const Vector even_a = m[1] + m[2];
  const Vector odd_a = m[1] - m[2];
  const Vector even_b = m[3] + m[4];
  const Vector odd_b = m[3] - m[4];
  put(0, m[0] + even_a + even_b);
  put(1, PlusTimes(hn::Set(Tag(), kA) * odd_a, kB, odd_b));
  put(2, PlusTimes(hn::Set(Tag(), kAA) * even_a, kBB, even_b));
  put(3, PlusTimes(PlusTimes(m[5], kAA * kA, odd_a), kBB * kB, odd_b));
}

HWY_INLINE void Evaluate(auto x, auto put) {
  const auto at = [&](float point, float divisor) HWY_ATTR {
    return PlusTimes(PlusTimes(x(0), point, x(1)), point * point, x(2)) / hn::Set(Tag(), divisor);
  };
  put(0, at(0, kAA * kBB));
  put(1, at(kA, 2 * kAA * (kAA - kBB)));
  put(2, at(-kA, 2 * kAA * (kAA - kBB)));
  put(3, at(kB, 2 * kBB * (kBB - kAA)));
  put(4, at(-kB, 2 * kBB * (kBB - kAA)));
  put(5, x(2));
}

// Applies `transform` down the columns of a square and then along its rows. `from(i)` and `to(i)`
// are the addresses of element i, in row-major order.
template <int kFrom, int kTo>
HWY_INLINE void TransformSquare(auto transform, int64_t begin, int64_t end, auto from, auto to) {
  for (int64_t c = begin; c < end; c += kLanes) {
    Vector between[kTo][kFrom];
    for (int j = 0; j < kFrom; ++j) {
      transform([&](int i) HWY_ATTR { return hn::LoadU(Tag(), from(i * kFrom + j) + c); },
                [&](int i, Vector value) HWY_ATTR { between[i][j] = value; });
    }
    for (int i = 0; i < kTo; ++i) {
      transform([&](int j) HWY_ATTR { return between[i][j]; },
                [&](int j, Vector value)
                    HWY_ATTR { hn::StoreU(value, Tag(), to(i * kTo + j) + c); });
    }
  }
}

HWY_FLATTEN void InputLoop(const float* const* pixels, int64_t channels, float* points,
                           int64_t stride) {
  TransformSquare<kSide, kSide>([](auto x, auto put) HWY_ATTR { Spread(x, put); }, 0, channels,
                                [=](int i) { return pixels[i]; },
                                [=](int i) { return points + i * stride; });
}

HWY_FLATTEN void OutputLoop(const float* points, int64_t stride, int64_t channels,
                            float* const* pixels) {
  TransformSquare<kSide, kOutputSide>([](auto x, auto put) HWY_ATTR { Collect(x, put); }, 0,
                                      channels, [=](int i) { return points + i * stride; },
                                      [=](int i) { return pixels[i]; });
}

HWY_FLATTEN void FilterLoop(const float* taps, int64_t count, int64_t begin, int64_t end,
                            float* points) {
  TransformSquare<3, kSide>([](auto x, auto put) HWY_ATTR { Evaluate(x, put); }, begin, end,
                            [=](int i) { return taps + i * count; },
                            [=](int i) { return points + i * count; });
}

}  // namespace
}  // namespace graphd::kernels::winograd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels::winograd {

HWY_EXPORT(InputLoop);
HWY_EXPORT(OutputLoop);
HWY_EXPORT(FilterLoop);

void TransformInput(const std::array<const float*, kPoints>& pixels, int64_t channels,
                    float* points, int64_t stride) {
  HWY_DYNAMIC_DISPATCH(InputLoop)(pixels.data(), channels, points, stride);
}

void TransformOutput(const float* points, int64_t stride, int64_t channels,
                     const std::array<float*, kOutputSide * kOutputSide>& pixels) {
  HWY_DYNAMIC_DISPATCH(OutputLoop)(points, stride, channels, pixels.data());
}

void TransformFilter(const float* taps, int64_t count, int64_t begin, int64_t end, float* points) {
  HWY_DYNAMIC_DISPATCH(FilterLoop)(taps, count, begin, end, points);
}

}  // namespace graphd::kernels::winograd
#endif
