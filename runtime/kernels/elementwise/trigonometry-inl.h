// Sine, cosine, tangent and arc tangent for vectors of float or double, to the same standard as
// vector_math-inl.h.

#if defined(GRAPHD_KERNELS_TRIGONOMETRY_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAPHD_KERNELS_TRIGONOMETRY_INL_H_
#undef GRAPHD_KERNELS_TRIGONOMETRY_INL_H_
#else
#define GRAPHD_KERNELS_TRIGONOMETRY_INL_H_
#endif

#include <cmath>
#include <numbers>

#include "runtime/kernels/elementwise/vector_math-inl.h"
#include "runtime/kernels/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace detail {

// The sine and the cosine of an angle that is not TooLarge.
template <class D, class V>
HWY_INLINE void SinCos(D d, V x, V& sin, V& cos) {
  const V shifted = hn::MulAdd(x, hn::Set(d, 2 * std::numbers::inv_pi), RoundingShift(d));
  const V quarters = shifted - RoundingShift(d);
  V r = hn::NegMulAdd(quarters, SetEither(d, 0x1.921fb6p0F, 0x1.921fb54442d18p0), x);
  r = hn::NegMulAdd(quarters, SetEither(d, -0x1.777a5cp-25F, 0x1.1a62633145c07p-54), r);
  r = hn::NegMulAdd(quarters, SetEither(d, -0x1.ee59dap-50F, -0x1.f1976b7ed8fbcp-110), r);

  const V square = r * r;
  const V sin_series =
      Polynomial(d, square, {-0.16666654F, 0.0083320895F, -0.00019505195F},
                 {-0.16666666666666624, 0.008333333333320214, -0.00019841269827997385,
                  2.7557313049375424e-06, -2.5050655607193427e-08, 1.5890761120488046e-10});
  const V cos_series =
      Polynomial(d, square, {-0.5F, 0.04166662F, -0.0013886602F, 2.4375102e-05F},
                 {-0.5, 0.04166666666666644, -0.0013888888888858857, 2.4801587282379176e-05,
                  -2.7557312652443916e-07, 2.087552102544079e-09, -1.1350175581229653e-11});
  const V sin_r = UnlessTiny(d, x, hn::MulAdd(r * square, sin_series, r));
  const V cos_r = hn::MulAdd(square, cos_series, hn::Set(d, 1));

  // An odd count of quarter turns swaps the two, and a half turn negates both.
  const hn::RebindToUnsigned<D> du;
  const auto count = hn::BitCast(du, shifted);
  const auto odd = hn::RebindMask(d, hn::TestBit(count, hn::Set(du, 1)));
  const V flip = hn::BitCast(d, hn::ShiftLeft<8 * sizeof(hn::TFromD<D>) - 2>(count));
  sin = hn::IfThenElse(odd, cos_r, sin_r) ^ (flip & hn::SignBit(d));
  cos = hn::IfThenElse(odd, hn::Neg(sin_r), cos_r) ^ (flip & hn::SignBit(d));
}

// The angles left to libm. Taking whole turns out of one needs a fused multiply-add.
template <class D, class V>
HWY_INLINE auto TooLarge(D d, V x) {
  return hn::Abs(x) > (HWY_NATIVE_FMA ? SetEither(d, 1e5, 1e9) : hn::Set(d, 0.78));
}

}  // namespace detail

template <class D, class V>
HWY_INLINE V Sin(D d, V x) {
  V sin, cos;
  detail::SinCos(d, x, sin, cos);
  return Patch(d, sin, detail::TooLarge(d, x), x, x, [](auto a, auto) { return std::sin(a); });
}

template <class D, class V>
HWY_INLINE V Cos(D d, V x) {
  V sin, cos;
  detail::SinCos(d, x, sin, cos);
  return Patch(d, cos, detail::TooLarge(d, x), x, x, [](auto a, auto) { return std::cos(a); });
}

template <class D, class V>
HWY_INLINE V Tan(D d, V x) {
  V sin, cos;
  detail::SinCos(d, x, sin, cos);
  return Patch(d, sin / cos, detail::TooLarge(d, x), x, x,
               [](auto a, auto) { return std::tan(a); });
}

template <class D, class V>
HWY_INLINE V Atan2(D d, V y, V x) {
  const V rise = hn::Abs(y);
  const V run = hn::Abs(x);
  const auto steep = rise > run;
  const V slope = hn::IfThenElse(steep, run, rise) / hn::IfThenElse(steep, rise, run);
  const V series =
      Polynomial(d, slope * slope,
                 {-0.33333167F, 0.19994123F, -0.14214095F, 0.10678477F, -0.07579566F, 0.04354137F,
                  -0.016573597F, 0.002972673F},
                 {-0.3333333333333309,     0.19999999999955134,   -0.14285714282790504,
                  0.1111111101336923,      -0.090909071147792,    0.07692281137605853,
                  -0.06666414610811269,    0.058805903107130096,  -0.052537957317754076,
                  0.04723260402161795,     -0.04221632095768764,  0.036691789036071155,
                  -0.029982821202429257,   0.022081776750638375,  -0.013991811099286674,
                  0.007261110573257648,    -0.002918185903039138, 0.0008430765689977291,
                  -0.00015470870624288748, 1.348043401348706e-05});
  V angle = hn::MulAdd(slope * slope * slope, series, slope);
  angle = hn::IfThenElse(steep, hn::Set(d, std::numbers::pi / 2) - angle, angle);
  angle = hn::IfThenElse(x < hn::Zero(d), hn::Set(d, std::numbers::pi) - angle, angle);
  return Patch(d, hn::CopySign(angle, y), hn::IsNaN(slope), y, x,
               [](auto a, auto b) { return std::atan2(a, b); });
}

}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
