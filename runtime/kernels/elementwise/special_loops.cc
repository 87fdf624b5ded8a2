#include "runtime/kernels/elementwise/special_loops.h"

#include <algorithm>
#include <cmath>

#include "runtime/kernels/elementwise/special_scalars.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/elementwise/special_loops.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/elementwise/gamma_math-inl.h"
#include "runtime/kernels/elementwise/map_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

using Doubles = hn::ScalableTag<double>;

template <class D, class V>
HWY_INLINE V Erfc(D d, V x) {
  const V magnitude = AtMost(hn::Abs(x), SetEither(d, 10.5, 27.5));
  const V square = magnitude * magnitude;
  const V half = detail::ScaledNormalTail(d, magnitude * hn::Set(d, std::numbers::sqrt2));
  const V tail =
      (half + half) *
      detail::BoundedExp(d, hn::Neg(square), hn::Neg(detail::SquareError(d, magnitude, square)));
  return hn::IfThenElse(x < hn::Zero(d), hn::Set(d, 2) - tail, tail);
}

// Good for a float. `complement` is 1 - x^2, which a caller may know better than that difference.
template <class D, class V>
HWY_INLINE V Erfinv(D d, V x, V complement) {
  // A fit of erfinv(x) / x in s = sqrt(-log(1 - x^2)), for s up to 10.4, to within 6e-9.
  constexpr double kNumerator[] = {0.8862269197439,   -0.725714118976,    0.5968311232651,
                                   -0.2735224849389,  0.1205358394466,    -0.03135476436391,
                                   0.00694603860921,  0.0001615830082476, -0.0002914782166047,
                                   0.0001026530594212};
  constexpr double kDenominator[] = {1.0,
                                     -0.8188811546086,
                                     0.4116581493619,
                                     -0.0942796757473,
                                     0.0152435517708,
                                     2.013115992694e-05,
                                     0.0008594878308736,
                                     -0.000324458606484,
                                     0.0001039181760891,
                                     -2.079893003213e-08};
  const V s = hn::Sqrt(hn::Abs(Log(d, complement)));
  return x * Horner<std::size(kNumerator)>(d, s, kNumerator) /
         Horner<std::size(kDenominator)>(d, s, kDenominator);
}

template <SpecialFn kFn, class D, class V>
HWY_INLINE V OfUsualArguments(D d, V x, [[maybe_unused]] V y) {
  using enum SpecialFn;
  [[maybe_unused]] const V one = hn::Set(d, 1);
  if constexpr (kFn == kErfinv) return Erfinv(d, x, (one - x) * (one + x));
  if constexpr (kFn == kNdtri) {
    return Erfinv(d, x + x - one, hn::Set(d, 4) * x * (one - x)) * hn::Set(d, std::numbers::sqrt2);
  }
  if constexpr (kFn == kLgamma) {
    // Around its roots, the terms cancel.
    const V result = Lgamma(d, x);
    return Where(d, hn::Abs(result) > hn::Set(d, 1e-5), result);
  }
  if constexpr (kFn == kDigamma) return Digamma(d, x);
  if constexpr (kFn == kPolygamma) return Polygamma(d, x, y);
  if constexpr (kFn == kZeta) return Zeta(d, x, y);
  if constexpr (kFn == kIgamma) return IncompleteGamma<D>(x, y).Lower();
  if constexpr (kFn == kIgammac) return IncompleteGamma<D>(x, y).Upper();
  if constexpr (kFn == kIgammaGradA) return IncompleteGamma<D>(x, y).SlopeByA();
  if constexpr (kFn == kRandomGammaGrad) return IncompleteGamma<D>(x, y).SlopeOfSample();
}

// Where the vector form gives NaN, the scalar one is asked.
template <SpecialFn kFn>
HWY_FLATTEN HWY_NOINLINE void ComputeInDouble(const double* x, const double* y, int64_t count,
                                              double* results) {
  const Doubles d;
  for (int64_t i = 0; i < count; i += kLanes<Doubles>) {
    hn::Store(OfUsualArguments<kFn>(d, hn::Load(d, x + i), hn::Load(d, y + i)), d, results + i);
  }
  for (int64_t i = 0; i < count; ++i) {
    if (std::isnan(results[i])) results[i] = Compute(kFn, x[i], y[i]);
  }
}

template <class T, SpecialFn kFn>
void RunInDouble(const MapRun& run) {
  constexpr int64_t kTile = 64;
  HWY_ALIGN double inputs[2][kTile] = {};
  HWY_ALIGN double results[kTile];
  for (int64_t first = 0; first < run.count; first += kTile) {
    const int64_t count = std::min(kTile, run.count - first);
    for (int k = 0; k < NumInputs(kFn); ++k) {
      const T* input = static_cast<const T*>(run.inputs[k]);
      for (int64_t i = 0; i < count; ++i) inputs[k][i] = input[run.repeats[k] ? 0 : first + i];
    }
    ComputeInDouble<kFn>(inputs[0], inputs[1], count, results);
    std::copy_n(results, count, static_cast<T*>(run.output) + first);
  }
}

template <SpecialFn... kFns>
MapLoop FloatLoopAmong(SpecialFn fn) {
  MapLoop loop;
  ((loop.run = fn == kFns ? RunInDouble<float, kFns> : loop.run), ...);
  loop.nanoseconds_each = NumInputs(fn) == 1 ? 2 : 10;
  return loop;
}

// Null for a function that has only its scalar form.
MapLoop FindVectorLoop(SpecialFn fn, DType dtype) {
  using enum SpecialFn;
  if (fn == kErfc) {
    return FloatLoop(dtype, kCostly, [](auto d, auto x) HWY_ATTR { return Erfc(d, x); });
  }
  // Two lanes are no quicker than the scalar forms.
  if constexpr (kLanes < Doubles >> 2) {
    if (dtype == DType::kFloat64 && fn == kDigamma) return {RunInDouble<double, kDigamma>, 2};
    if (dtype == DType::kFloat32) {
      return FloatLoopAmong<kErfinv, kNdtri, kLgamma, kDigamma, kPolygamma, kZeta, kIgamma,
                            kIgammac, kIgammaGradA, kRandomGammaGrad>(fn);
    }
  }
  return {};
}

MapLoop FindShift(Shift shift, DType dtype) {
  if (shift == Shift::kLeft) {
    return VectorLoop<uint32_t, uint64_t>(Signless(dtype), kCheap,
                                          [](auto, auto x, auto y) HWY_ATTR { return x << y; });
  }
  return VectorLoop<int32_t, int64_t, uint64_t>(
      dtype, kCheap, [](auto, auto x, auto y) HWY_ATTR { return x >> y; });
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(FindVectorLoop);
HWY_EXPORT(FindShift);

MapLoop FindLoop(SpecialFn fn, DType dtype) {
  const MapLoop loop = HWY_DYNAMIC_DISPATCH(FindVectorLoop)(fn, dtype);
  return loop ? loop : FindScalarLoop(fn, dtype);
}

MapLoop FindLoop(Shift shift, DType dtype) { return HWY_DYNAMIC_DISPATCH(FindShift)(shift, dtype); }

}  // namespace graphd::kernels
#endif
