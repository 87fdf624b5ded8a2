// Exponentials, logarithms and the activations built on them, for vectors of float or double.
// Each is within a few ULP over the whole range, and treats NaN, infinities, denormals and signed
// zero as libm does. The coefficients are minimax fits of the relative error.

#if defined(GRAPHD_KERNELS_VECTOR_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAPHD_KERNELS_VECTOR_MATH_INL_H_
#undef GRAPHD_KERNELS_VECTOR_MATH_INL_H_
#else
#define GRAPHD_KERNELS_VECTOR_MATH_INL_H_
#endif

#include <limits>
#include <numbers>
#include <type_traits>

#include "runtime/kernels/elementwise/avx512_math-inl.h"
#include "runtime/kernels/elementwise/polynomials-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {

namespace detail {

template <class D>
inline constexpr int kExponentBias = std::numeric_limits<hn::TFromD<D>>::max_exponent - 1;

// Minus zero, which the compiler can leave out of a sum.
template <class D>
HWY_INLINE hn::Vec<D> NoCorrection(D d) {
  return hn::Set(d, -0.0);
}

// (exp(kScale r) - 1) / kScale, where kScale r is within ln 2 / 2 of zero.
template <int kScale = 1, class D, class V>
HWY_INLINE V SmallExpm1(D d, V r) {
  constexpr float kFloats[] = {0.49999997F, 0.16666543F, 0.0416672F, 0.008366544F, 0.0013882412F};
  constexpr double kDoubles[] = {0.5,
                                 0.16666666666666677,
                                 0.041666666666666505,
                                 0.00833333333332166,
                                 0.001388888888896272,
                                 0.0001984126988604959,
                                 2.4801587171968618e-05,
                                 2.755724428359503e-06,
                                 2.7557403029921093e-07,
                                 2.510901257566568e-08,
                                 2.0875240418592146e-09};
  return hn::MulAdd(r * r, Polynomial<kScale>(d, r, kFloats, kDoubles), r);
}

// Splits x + correction into n ln 2 + r and returns exp(r) - 1. The lowest bits of `biased_n`
// become n + bias.
template <class D, class V>
HWY_INLINE V ReducedExpm1(D d, V x, V correction, int bias, V& biased_n) {
  const V shift = RoundingShift(d) + hn::Set(d, bias);
  biased_n = hn::MulAdd(x, hn::Set(d, std::numbers::log2e), shift);
  const V n = biased_n - shift;
  const V r = hn::NegMulAdd(n, Ln2Low(d), hn::NegMulAdd(n, Ln2High(d), x) + correction);
  return SmallExpm1(d, r);
}

// The power of two whose exponent field is the lowest bits of `field`.
template <class D, class Bits>
HWY_INLINE hn::Vec<D> PowerOfTwo(D d, Bits field) {
  return hn::BitCast(d, hn::ShiftLeft<kMantissaBits<D>>(field));
}

// exp(x + correction), for an x that is at most a little past overflow. Lanes that must give zero
// skip the scaling, which is slow where it underflows.
template <class D, class V>
HWY_INLINE V BoundedExp(D d, V x, V correction) {
  const V lowest = SetEither(d, -104, -746);
#if HWY_TARGET <= HWY_AVX3
  if constexpr (sizeof(V) == 64) return avx512::Exp(d, x, correction, lowest);
#endif
  V biased_n;
  const V y = ReducedExpm1(d, x, correction, 2 * kExponentBias<D>, biased_n) + hn::Set(d, 1);
  const hn::RebindToUnsigned<D> du;
  const auto both = hn::BitCast(du, biased_n);
  if (HWY_LIKELY(hn::AllTrue(d, hn::Abs(x) < SetEither(d, 86, 700)))) {
    return y * PowerOfTwo(d, both - hn::Set(du, kExponentBias<D>));
  }
  // 2^n comes in two halves, since it may itself overflow or be denormal.
  const auto half = hn::ShiftRight<1>(both);
  const auto vanishes = x < lowest;
  return hn::IfThenZeroElse(vanishes, y) * hn::IfThenZeroElse(vanishes, PowerOfTwo(d, half)) *
         hn::IfThenZeroElse(vanishes, PowerOfTwo(d, both - half));
}

// exp(x) - 1 for an x from -40 to a little past overflow, and not denormal.
template <class D, class V>
HWY_INLINE V BoundedExpm1(D d, V x) {
  V biased_n;
  const V expm1 = ReducedExpm1(d, x, NoCorrection(d), kExponentBias<D> - 1, biased_n);
  const V half_scale = PowerOfTwo(d, hn::BitCast(hn::RebindToUnsigned<D>(), biased_n));
  const V half = hn::MulAdd(half_scale, expm1, half_scale - hn::Set(d, 0.5));
  return half + half;
}

template <class D>
HWY_INLINE hn::Vec<D> PastExpOverflow(D d) {
  return SetEither(d, 89, 710);
}

// For a function that starts as x + O(x^2): x itself where it is tiny, sign of zero included.
template <class D, class V>
HWY_INLINE V UnlessTiny(D d, V x, V result) {
  return hn::IfThenElse(hn::Abs(x) < SetEither(d, 0x1p-25F, 0x1p-54), x, result);
}

// What rounding took from `square`, which is x * x.
template <class D, class V>
HWY_INLINE V SquareError([[maybe_unused]] D d, V x, V square) {
#if HWY_NATIVE_FMA
  return hn::MulSub(x, x, square);
#else
  const V spread = x * SetEither(d, 0x1p12F + 1, 0x1p27 + 1);
  const V high = spread - (spread - x);
  return (high * high - square) + (x - high) * (x + high);
#endif
}

// n ln 2 + log(1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
template <class D, class V>
HWY_INLINE V LogOfParts(D d, V f, V n) {
  // log(1 + f) = 2 atanh(s) = f - s (f - series).
  const V s = f / (f + hn::Set(d, 2));
  const V series =
      s * s *
      Polynomial(d, s * s, {0.66666776F, 0.3997753F, 0.29872003F},
                 {0.6666666666666734, 0.3999999999941401, 0.2857142874253099, 0.22222198558594938,
                  0.18183565087990758, 0.15314030819578398, 0.1479615044598725});
  const V low = hn::MulSub(s, f - series, n * Ln2Low(d));
  return hn::MulAdd(n, Ln2High(d), f - low);
}

// NormalTail(x) exp(x^2 / 2), for an x from zero to where that tail vanishes.
template <class D, class V>
HWY_INLINE V ScaledNormalTail(D d, V x) {
  const V numerator =
      Polynomial(d, x, {0.5F, 0.4385609F, 0.18340527F, 0.04068272F, 0.0041213003F},
                 {0.5, 0.7745934783689733, 0.5936327224819614, 0.28903250645317025,
                  0.09756243436580649, 0.023579859330504056, 0.004080095368924779,
                  0.000489054155789271, 3.7126976040414984e-05, 1.3798335956659304e-06});
  const V denominator = Polynomial(
      d, x, {1.0F, 1.6750066F, 1.2032683F, 0.46991262F, 0.1019827F, 0.0103304535F},
      {1.0, 2.3470715175408055, 2.5599575719101395, 1.7130413973375975, 0.7811860747339427,
       0.2545939000459127, 0.060324902054787966, 0.010320345931508402, 0.0012293357048342723,
       9.306352789228722e-05, 3.4587299051924437e-06});
  return numerator / denominator;
}

// The chance that a standard normal variable exceeds `magnitude`, which is not negative.
template <class D, class V>
HWY_INLINE V NormalTail(D d, V magnitude) {
  const V x = AtMost(magnitude, SetEither(d, 15, 39));
  const V square = x * x;
  const V minus_half = hn::Set(d, -0.5);
  return ScaledNormalTail(d, x) *
         BoundedExp(d, square * minus_half, SquareError(d, x, square) * minus_half);
}

}  // namespace detail

// Quicker than Exp, for an x that is not above zero.
template <class D, class V>
HWY_INLINE V ExpOfNegative(D d, V x) {
  return detail::BoundedExp(d, x, detail::NoCorrection(d));
}

template <class D, class V>
HWY_INLINE V Exp(D d, V x) {
  return detail::BoundedExp(d, AtMost(x, detail::PastExpOverflow(d)), detail::NoCorrection(d));
}

template <class D, class V>
HWY_INLINE V Expm1(D d, V x) {
  const V bounded = AtLeast(AtMost(x, detail::PastExpOverflow(d)), hn::Set(d, -40));
  return detail::UnlessTiny(d, x, detail::BoundedExpm1(d, bounded));
}

template <class D, class V>
HWY_INLINE V Log(D d, V x) {
  const V one = hn::Set(d, 1);
#if HWY_TARGET <= HWY_AVX3
  if constexpr (sizeof(V) == 64) {
    V n;
    const V mantissa = avx512::Mantissa(x, n);
    const auto halve = mantissa > hn::Set(d, std::numbers::sqrt2);
    return detail::LogOfParts(d, hn::IfThenElse(halve, mantissa * hn::Set(d, 0.5), mantissa) - one,
                              hn::IfThenElse(halve, n + one, n));
  }
#endif
  const hn::RebindToUnsigned<D> du;
  const auto denormal = x < hn::Set(d, std::numeric_limits<hn::TFromD<D>>::min());
  const auto bits = hn::BitCast(du, hn::IfThenElse(denormal, x * hn::Set(d, 0x1p64), x));

  // x = 2^n (1 + f).
  const auto one_bits = hn::BitCast(du, one);
  const auto carry = one_bits - hn::BitCast(du, hn::Set(d, std::numbers::sqrt2 / 2));
  const auto field = hn::ShiftRight<kMantissaBits<D>>(bits + carry);
  const V f = hn::BitCast(d, bits - hn::ShiftLeft<kMantissaBits<D>>(field) + one_bits) - one;
  const V shift = RoundingShift(d) + hn::Set(d, detail::kExponentBias<D>);
  const V n = (RoundingShift(d) | hn::BitCast(d, field)) -
              hn::IfThenElse(denormal, shift + hn::Set(d, 64), shift);

  const V result = detail::LogOfParts(d, f, n);

  const V outside = hn::IfThenElse(x == hn::Zero(d), hn::Neg(hn::Inf(d)), hn::NaN(d));
  return hn::IfThenElse(x > hn::Zero(d), hn::IfThenElse(x == hn::Inf(d), x, result), outside);
}

template <class D, class V>
HWY_INLINE V Log1p(D d, V x) {
  const V sum = x + hn::Set(d, 1);
  const V lost = (x - (sum - hn::Set(d, 1))) / sum;
  return detail::UnlessTiny(d, x, Log(d, sum) + hn::IfThenElseZero(hn::IsFinite(lost), lost));
}

template <class D, class V>
HWY_INLINE V Tanh(D d, V x) {
#if HWY_TARGET <= HWY_AVX3
  if constexpr (std::is_same_v<V, avx512::Floats>) {
    return hn::CopySignToAbs(avx512::TanhOfMagnitude(hn::Abs(x)), x);
  }
#endif
  // With 2 |x| = n ln 2 + 2 r. The rounding of ln 2 counts only where the curve is flat.
  const V magnitude = AtMost(hn::Abs(x), hn::Set(d, 20));
  const V shift = RoundingShift(d) + hn::Set(d, detail::kExponentBias<D>);
  const V biased_n = hn::MulAdd(magnitude, hn::Set(d, 2 * std::numbers::log2e), shift);
  const V r = hn::NegMulAdd(biased_n - shift, hn::Set(d, std::numbers::ln2 / 2), magnitude);
  const V scale = detail::PowerOfTwo(d, hn::BitCast(hn::RebindToUnsigned<D>(), biased_n));
  const V half = hn::Set(d, 0.5);
  const V half_expm1 =
      hn::MulAdd(scale, detail::SmallExpm1<2>(d, r), hn::MulSub(scale, half, half));
  return hn::CopySignToAbs(half_expm1 / (half_expm1 + hn::Set(d, 1)), x);
}

template <class D, class V>
HWY_INLINE V Sigmoid(D d, V x) {
  const V one = hn::Set(d, 1);
  const V decay = ExpOfNegative(d, hn::Neg(hn::Abs(x)));
  return hn::IfThenElse(x < hn::Zero(d), decay, one) / (one + decay);
}

template <class D, class V>
HWY_INLINE V Erf(D d, V x) {
  const V one = hn::Set(d, 1);
  const V magnitude = hn::Abs(x);
  const V series =
      Polynomial(d, x * x,
                 {0.12837917F, -0.37612626F, 0.112836F, -0.026854442F, 0.0051895306F,
                  -0.0008020798F, 7.888976e-05F},
                 {0.12837916709551256, -0.3761263890318355, 0.1128379167094525,
                  -0.026866170643275584, 0.0052239776074188065, -0.0008548325989493693,
                  0.00012055295314913568, -1.4924744564071735e-05, 1.6447516537760621e-06,
                  -1.6209167751425616e-07, 1.3722943175602561e-08, -7.80113082390411e-10});
  const V tail = detail::NormalTail(d, magnitude * hn::Set(d, std::numbers::sqrt2));
  const V near = hn::MulAdd(magnitude, series, magnitude);
  const V far = hn::NegMulAdd(tail, hn::Set(d, 2), one);
  return hn::CopySign(hn::IfThenElse(magnitude < one, near, far), x);
}

template <class D, class V>
HWY_INLINE V Relu(D d, V x) {
  return AtLeast(x, hn::Zero(d));
}

template <class D, class V>
HWY_INLINE V Softplus(D d, V x) {
  return Relu(d, x) + Log1p(d, ExpOfNegative(d, hn::Neg(hn::Abs(x))));
}

// x (1 + erf(x / sqrt 2)) / 2. Like that formula, both forms of GELU give NaN at minus infinity.
template <class D, class V>
HWY_INLINE V Gelu(D d, V x) {
  const V tail = detail::NormalTail(d, hn::Abs(x));
  return x * hn::IfThenElse(x < hn::Zero(d), tail, hn::Set(d, 1) - tail);
}

// x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2.
template <class D, class V>
HWY_INLINE V GeluTanh(D d, V x) {
  constexpr double kSlope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x * Sigmoid(d, x * hn::MulAdd(x * x, hn::Set(d, kSlope * 0.044715), hn::Set(d, kSlope)));
}

}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
