// The functions of two vectors that both element-wise loops and reductions apply.

#if defined(GRAPHD_KERNELS_ARITHMETIC_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAPHD_KERNELS_ARITHMETIC_INL_H_
#undef GRAPHD_KERNELS_ARITHMETIC_INL_H_
#else
#define GRAPHD_KERNELS_ARITHMETIC_INL_H_
#endif

#include "runtime/kernels/elementwise/polynomials-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
inline constexpr bool kHoldsFloats = hwy::IsFloat<hn::TFromD<D>>();

struct Plus {
  template <class D, class V>
  HWY_INLINE V operator()(D, V x, V y) const {
    return x + y;
  }
};

struct Times {
  template <class D, class V>
  HWY_INLINE V operator()(D, V x, V y) const {
    // No processor multiplies bytes, but the two of a pair can go one after the other.
    if constexpr (sizeof(hn::TFromD<D>) == 1 && HWY_TARGET != HWY_SCALAR) {
      const hn::Repartition<uint16_t, D> pairs;
      const auto a = hn::BitCast(pairs, x);
      const auto b = hn::BitCast(pairs, y);
      const auto high = hn::Set(pairs, 0xFF00);
      return hn::BitCast(D(), hn::AndNot(high, a * b) | (hn::ShiftRight<8>(a) * (b & high)));
    } else {
      return x * y;
    }
  }
};

// NaN wins.
template <bool kLargest>
struct Extreme {
  template <class D, class V>
  HWY_INLINE V operator()(D, V x, V y) const {
    if constexpr (kHoldsFloats<D>) {
      return hn::IfThenElse(y == y, kLargest ? AtLeast(x, y) : AtMost(x, y), y);
    } else {
      return kLargest ? hn::Max(x, y) : hn::Min(x, y);
    }
  }
};
using Maximum = Extreme<true>;
using Minimum = Extreme<false>;

}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
