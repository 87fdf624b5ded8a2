// The pieces that functions of vectors of float or double are made of.

#if defined(GRAPHD_KERNELS_POLYNOMIALS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAPHD_KERNELS_POLYNOMIALS_INL_H_
#undef GRAPHD_KERNELS_POLYNOMIALS_INL_H_
#else
#define GRAPHD_KERNELS_POLYNOMIALS_INL_H_
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <limits>

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
inline constexpr int kMantissaBits = std::numeric_limits<hn::TFromD<D>>::digits - 1;

// A constant that differs between the two precisions.
template <class D>
HWY_INLINE hn::Vec<D> SetEither(D d, float for_float, double for_double) {
  return hn::Set(d, sizeof(hn::TFromD<D>) == sizeof(float) ? for_float : for_double);
}

template <size_t kCount, int kScale = 1, int kFactor = kScale, class D, class V, class T>
HWY_INLINE V Horner(D d, V x, const T* coefficients) {
  const V first = hn::Set(d, *coefficients * kFactor);
  if constexpr (kCount == 1) {
    return first;
  } else {
    return hn::MulAdd(Horner<kCount - 1, kScale, kFactor * kScale>(d, x, coefficients + 1), x,
                      first);
  }
}

// The coefficients for either precision, from the constant term up. It gives kScale p(kScale x).
template <int kScale = 1, class D, class V, size_t kFloatCount, size_t kDoubleCount>
HWY_INLINE V Polynomial(D d, V x, const float (&for_float)[kFloatCount],
                        const double (&for_double)[kDoubleCount]) {
  if constexpr (sizeof(hn::TFromD<D>) == sizeof(float)) {
    return Horner<kFloatCount, kScale>(d, x, for_float);
  } else {
    return Horner<kDoubleCount, kScale>(d, x, for_double);
  }
}

// Whether Min and Max give their second operand if either is NaN, as x86's instructions do.
inline constexpr bool kSecondWinsOnNan = HWY_TARGET <= HWY_SSSE3;

// These keep a NaN in `x`.
template <class V>
HWY_INLINE V AtMost(V x, V limit) {
  return kSecondWinsOnNan ? hn::Min(limit, x) : hn::IfThenElse(x > limit, limit, x);
}
template <class V>
HWY_INLINE V AtLeast(V x, V limit) {
  return kSecondWinsOnNan ? hn::Max(limit, x) : hn::IfThenElse(x < limit, limit, x);
}

// Adding this to a small number rounds it to an integer, which lands in the sum's lowest bits.
template <class D>
HWY_INLINE hn::Vec<D> RoundingShift(D d) {
  return SetEither(d, 0x1.8p23F, 0x1.8p52);
}

// ln 2 in two parts. The first is short, so that its product with any exponent is exact.
template <class D>
HWY_INLINE hn::Vec<D> Ln2High(D d) {
  return SetEither(d, 0x1.62e4p-1F, 0x1.62e42fefa2p-1);
}
template <class D>
HWY_INLINE hn::Vec<D> Ln2Low(D d) {
  return SetEither(d, 1.4286068e-06F, 7.371002565167799e-13);
}

}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
