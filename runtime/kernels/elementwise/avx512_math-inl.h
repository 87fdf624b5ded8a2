// What vector_math-inl.h does differently with AVX-512, which looks up tables in its registers and
// has instructions for exponents. It is as accurate, in fewer steps.

#if defined(GRAPHD_KERNELS_AVX512_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAPHD_KERNELS_AVX512_MATH_INL_H_
#undef GRAPHD_KERNELS_AVX512_MATH_INL_H_
#else
#define GRAPHD_KERNELS_AVX512_MATH_INL_H_
#endif

#include <numbers>

#include "runtime/kernels/elementwise/polynomials-inl.h"

#if HWY_TARGET <= HWY_AVX3
HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE::avx512 {

using Floats = hn::Vec512<float>;
using Doubles = hn::Vec512<double>;

// By the lowest bits of each lane of `index`.
HWY_INLINE Floats LookUp(const float (&table)[16], Floats index) {
  return {_mm512_permutexvar_ps(_mm512_castps_si512(index.raw), _mm512_loadu_ps(table))};
}
HWY_INLINE Floats LookUp(const float (&table)[32], Floats index) {
  return {_mm512_permutex2var_ps(_mm512_loadu_ps(table), _mm512_castps_si512(index.raw),
                                 _mm512_loadu_ps(table + 16))};
}
HWY_INLINE Doubles LookUp(const double (&table)[16], Doubles index) {
  return {_mm512_permutex2var_pd(_mm512_loadu_pd(table), _mm512_castpd_si512(index.raw),
                                 _mm512_loadu_pd(table + 8))};
}

// x 2^floor(n), or zero where `gate` is below `lowest`.
HWY_INLINE Floats ScaleUnlessBelow(Floats x, Floats n, Floats gate, Floats lowest) {
  return {
      _mm512_maskz_scalef_ps(_mm512_cmp_ps_mask(gate.raw, lowest.raw, _CMP_NLT_UQ), x.raw, n.raw)};
}
HWY_INLINE Doubles ScaleUnlessBelow(Doubles x, Doubles n, Doubles gate, Doubles lowest) {
  return {
      _mm512_maskz_scalef_pd(_mm512_cmp_pd_mask(gate.raw, lowest.raw, _CMP_NLT_UQ), x.raw, n.raw)};
}

inline constexpr auto kNanIfNegative =
    static_cast<_MM_MANTISSA_SIGN_ENUM>(int{_MM_MANT_SIGN_nan} | _MM_MANT_SIGN_zero);

// x = mantissa 2^n, with a mantissa from 1 to 2. For a negative x it is NaN; for zero and infinity
// it is 1, and n is infinite.
HWY_INLINE Floats Mantissa(Floats x, Floats& n) {
  n = {_mm512_getexp_ps(x.raw)};
  return {_mm512_getmant_ps(x.raw, _MM_MANT_NORM_1_2, kNanIfNegative)};
}
HWY_INLINE Doubles Mantissa(Doubles x, Doubles& n) {
  n = {_mm512_getexp_pd(x.raw)};
  return {_mm512_getmant_pd(x.raw, _MM_MANT_NORM_1_2, kNanIfNegative)};
}

// 2^(i / 16) is powers[i] (1 + errors[i]).
template <class T>
struct Sixteenths {
  T powers[16];
  T errors[16];
};
template <class T>
inline constexpr Sixteenths<T> kSixteenths = {};
template <>
inline constexpr Sixteenths<float> kSixteenths<float> = {
    {1.0F, 1.0442737F, 1.0905077F, 1.1387886F, 1.1892071F, 1.2418578F, 1.2968396F, 1.3542556F,
     1.4142135F, 1.4768262F, 1.5422108F, 1.6104903F, 1.6817929F, 1.7562522F, 1.8340081F,
     1.9152066F},
    {0.00e+00F, 4.63e-08F, -1.20e-08F, 4.73e-08F, 3.19e-08F, 3.62e-08F, -3.10e-08F, -7.48e-09F,
     1.71e-08F, -3.05e-08F, 5.23e-09F, 6.11e-09F, -1.47e-08F, -5.26e-09F, -6.13e-09F, 5.14e-09F}};
template <>
inline constexpr Sixteenths<double> kSixteenths<double> = {
    {1.0, 1.0442737824274138, 1.0905077326652577, 1.1387886347566916, 1.189207115002721,
     1.241857812073484, 1.2968395546510096, 1.3542555469368927, 1.4142135623730951,
     1.4768261459394993, 1.5422108254079407, 1.6104903319492543, 1.681792830507429,
     1.7562521603732995, 1.8340080864093424, 1.9152065613971474},
    {0.00e+00, 8.19e-17, -2.79e-17, 7.83e-17, 3.35e-17, 3.75e-17, 1.96e-17, 5.69e-17, -6.84e-17,
     -2.36e-17, 5.15e-17, 1.53e-17, 4.88e-17, 1.69e-17, 1.79e-17, -5.55e-17}};

// Splits x + correction into n ln 2 + r, with n in sixteenths.
template <class D, class V>
HWY_INLINE V Exp(D d, V x, V correction, V lowest) {
  const V shift = RoundingShift(d) * hn::Set(d, 1.0 / 16);
  const V index = hn::MulAdd(x, hn::Set(d, std::numbers::log2e), shift);
  const V n = index - shift;
  const V r = hn::NegMulAdd(n, Ln2Low(d), hn::NegMulAdd(n, Ln2High(d), x) + correction);
  const V series = Polynomial(d, r, {1.0F, 0.50001633F, 0.1666701F},
                              {1.0, 0.5000000000000004, 0.16666666666666674, 0.04166666666049966,
                               0.00833333333252575, 0.0013889113761956723, 0.00019841537051281416});
  const auto& [powers, errors] = kSixteenths<hn::TFromD<D>>;
  const V power = LookUp(powers, index);
  return ScaleUnlessBelow(hn::MulAdd(power, hn::MulAdd(series, r, LookUp(errors, index)), power), n,
                          x, lowest);
}

// By the rule for the tangent of a sum, from the nearest of some points that are about 5 / 16
// apart. They are chosen so that their own tangents lose next to nothing in rounding.
HWY_INLINE Floats TanhOfMagnitude(Floats magnitude) {
  static constexpr float kPoints[] = {
      0.0F,       0.31246325F, 0.625261F,  0.937815F,  1.2487197F, 1.562044F,  1.8743775F,
      2.1873665F, 2.4997172F,  2.8114328F, 3.1251898F, 3.4380484F, 3.7507064F, 4.062685F,
      4.374646F,  4.687287F,   5.0010843F, 5.3121204F, 5.625512F,  5.938817F,  6.2501807F,
      6.561992F,  6.8735F,     7.189F,     7.5015F,    7.814F,     8.1235F,    8.436F,
      8.7485F,    9.064F,      9.3765F,    9.689F};
  static constexpr float kTangents[] = {
      0.0F,        0.30267635F, 0.5547804F,  0.73421675F, 0.84792423F, 0.915751F,  0.9539893F,
      0.97513014F, 0.9866068F,  0.9927975F,  0.996148F,   0.9979378F,  0.998896F,  0.9994083F,
      0.9996829F,  0.9998303F,  0.9999094F,  0.99995136F, 0.999974F,   0.9999861F, 0.99999255F,
      0.999996F,   0.99999785F, 0.99999887F, 0.9999994F,  0.9999997F,  0.9999998F, 0.9999999F,
      0.99999994F, 1.0F,        1.0F,        1.0F};
  const hn::Full512<float> d;
  const Floats x = AtMost(magnitude, hn::Set(d, 9.5));
  const Floats index = hn::MulAdd(x, hn::Set(d, 16.0F / 5), RoundingShift(d));
  const Floats r = x - LookUp(kPoints, index);
  const Floats square = r * r;
  const Floats series = hn::MulAdd(square, hn::Set(d, 0.1314684F), hn::Set(d, -0.33331883F));
  const Floats of_rest = hn::MulAdd(square * r, series, r);
  const Floats of_point = LookUp(kTangents, index);
  return (of_point + of_rest) / hn::MulAdd(of_point, of_rest, hn::Set(d, 1));
}

}  // namespace graphd::kernels::HWY_NAMESPACE::avx512
HWY_AFTER_NAMESPACE();
#endif

#endif
