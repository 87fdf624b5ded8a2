// The gamma function's relatives, for vectors of double and for their usual arguments. Elsewhere
// they give NaN. Digamma is good to a double's precision, and the others to far more than a
// float's.

#if defined(GRAPHD_KERNELS_GAMMA_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAPHD_KERNELS_GAMMA_MATH_INL_H_
#undef GRAPHD_KERNELS_GAMMA_MATH_INL_H_
#else
#define GRAPHD_KERNELS_GAMMA_MATH_INL_H_
#endif

#include <numbers>

#include "runtime/kernels/elementwise/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {

template <class D, class V>
HWY_INLINE V Where(D d, hn::Mask<D> usual, V result) {
  return hn::IfThenElse(usual, result, hn::NaN(d));
}

// The asymptotic series need an x of 10 or more. A smaller one gets there in ten steps, which
// bring in the product x (x + 1) ... (x + 9); `slope` is its derivative.
template <class V>
struct Lifted {
  V x;
  V product;
  V slope;
};

template <class D, class V>
HWY_INLINE Lifted<V> Lift(D d, V x) {
  constexpr int kSteps = 10;
  const auto is_small = x < hn::Set(d, kSteps);
  const V one = hn::Set(d, 1);
  Lifted<V> lifted{x, x, one};
  for (int step = 1; step < kSteps; ++step) {
    const V factor = x + hn::Set(d, step);
    lifted.slope = hn::MulAdd(lifted.slope, factor, lifted.product);
    lifted.product *= factor;
  }
  return {hn::IfThenElse(is_small, x + hn::Set(d, kSteps), x),
          hn::IfThenElse(is_small, lifted.product, one),
          hn::IfThenElseZero(is_small, lifted.slope)};
}

template <class D, class V>
HWY_INLINE V Lgamma(D d, V x) {
  constexpr double kStirling[] = {1.0 / 12,    -1.0 / 360, 1.0 / 1260,
                                  -1.0 / 1680, 1.0 / 1188, -691.0 / 360360};
  constexpr double kLogOfRootOfTwoPi = 0.9189385332046727;
  const auto [z, product, slope] = Lift(d, x);
  const V inverse = hn::Set(d, 1) / z;
  const V series = inverse * Horner<std::size(kStirling)>(d, inverse * inverse, kStirling);
  const V result = (z - hn::Set(d, 0.5)) * Log(d, z) - z + hn::Set(d, kLogOfRootOfTwoPi) + series -
                   Log(d, product);
  return Where(d, x > hn::Zero(d), result);
}

template <class D, class V>
HWY_INLINE V Digamma(D d, V x) {
  constexpr double kSeries[] = {1.0 / 12,  -1.0 / 120,     1.0 / 252, -1.0 / 240,
                                1.0 / 132, -691.0 / 32760, 1.0 / 12};
  const auto [z, product, slope] = Lift(d, x);
  const V inverse = hn::Set(d, 1) / z;
  const V square = inverse * inverse;
  const V series =
      hn::MulAdd(square, Horner<std::size(kSeries)>(d, square, kSeries), inverse * hn::Set(d, 0.5));
  return Where(d, x > hn::Zero(d), Log(d, z) - series - slope / product);
}

// The first terms of the sum, and Euler and Maclaurin's formula for the others.
template <class D, class V>
HWY_INLINE V Zeta(D d, V x, V q) {
  constexpr int kTerms = 6;
  constexpr double kBernoulliOverFactorial[] = {1.0 / 12, -1.0 / 720, 1.0 / 30240, -1.0 / 1209600,
                                                1.0 / 47900160};
  const V one = hn::Set(d, 1);
  V sum = hn::Zero(d);
  V power = sum;
  for (int k = 0; k <= kTerms; ++k) {
    sum += power;
    power = Exp(d, hn::Neg(x) * Log(d, q + hn::Set(d, k)));
  }
  const V start = q + hn::Set(d, kTerms);
  const V inverse = one / start;
  V rest = start / (x - one) + hn::Set(d, 0.5);
  V rising = x * inverse;
  for (V next = x + one; const double factor : kBernoulliOverFactorial) {
    rest = hn::MulAdd(rising, hn::Set(d, factor), rest);
    rising *= next * (next + one) * inverse * inverse;
    next += one + one;
  }
  return Where(d, hn::And(x > one, q > hn::Zero(d)), hn::MulAdd(power, rest, sum));
}

template <class D, class V>
HWY_INLINE V Polygamma(D d, V n, V x) {
  const V order = n + hn::Set(d, 1);
  const V magnitude = Exp(d, Lgamma(d, order)) * Zeta(d, order, x);
  const V half = n * hn::Set(d, 0.5);
  // Beyond that order, one factor can vanish although their product would not.
  const auto usual = hn::And(hn::Floor(n) == n, n < hn::Set(d, 30));
  return Where(d, usual, hn::IfThenElse(hn::Floor(half) == half, hn::Neg(magnitude), magnitude));
}

// The lower regularised incomplete gamma function, as `front` times `sum`, which is that of
// x^k / ((a + 1) ... (a + k)) over all k.
template <class D, class V = hn::Vec<D>>
class IncompleteGamma {
 public:
  HWY_INLINE IncompleteGamma(V a, V x) : a_(a), x_(x) {
    const V one = hn::Set(d_, 1);
    const auto is_short = hn::And(a < hn::Set(d_, 200), x < a + a + hn::Set(d_, 25));
    const auto usual = hn::And(is_short, hn::And(a > hn::Zero(d_), x > hn::Zero(d_)));
    front_ = Where(d_, usual, Exp(d_, a * Log(d_, x) - x - Lgamma(d_, a + one)));
    V harmonic = hn::Zero(d_);
    // A lane that is done adds zeros, so that its result does not depend on the others.
    for (V term = hn::IfThenElseZero(usual, one); !hn::AllTrue(d_, term == hn::Zero(d_));) {
      sum_ += term;
      slope_ = hn::NegMulAdd(term, harmonic, slope_);
      a += one;
      const V inverse = one / a;
      harmonic += inverse;
      term = hn::IfThenElseZero(term > sum_ * hn::Set(d_, 1e-16), term * (x * inverse));
    }
  }

  HWY_INLINE V Lower() const { return front_ * sum_; }
  HWY_INLINE V Upper() const { return UnlessFarOut(hn::Set(d_, 1) - front_ * sum_); }
  HWY_INLINE V SlopeByA() const { return UnlessFarOut(front_ * Slope()); }
  // How x must change with a, for the function to stay as it is.
  HWY_INLINE V SlopeOfSample() const { return UnlessFarOut(hn::Neg(Slope()) * x_ / a_); }

 private:
  HWY_INLINE V Slope() const {
    return hn::MulAdd(sum_, Log(d_, x_) - Digamma(d_, a_ + hn::Set(d_, 1)), slope_);
  }
  // Where the function is next to 1, differences have lost their digits; next to 0 it underflows.
  HWY_INLINE V UnlessFarOut(V result) const {
    return Where(d_, hn::And(front_ > hn::Set(d_, 1e-200), front_ * sum_ < hn::Set(d_, 1 - 1e-5)),
                 result);
  }

  const D d_ = {};
  const V a_;
  const V x_;
  V front_;
  V sum_ = hn::Zero(d_);
  V slope_ = hn::Zero(d_);  // Of the sum, by a.
};

}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
