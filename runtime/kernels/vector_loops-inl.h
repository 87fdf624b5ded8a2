// Walks a run of any length in vectors, without touching memory past its end.

#if defined(GRAPHD_KERNELS_VECTOR_LOOPS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAPHD_KERNELS_VECTOR_LOOPS_INL_H_
#undef GRAPHD_KERNELS_VECTOR_LOOPS_INL_H_
#else
#define GRAPHD_KERNELS_VECTOR_LOOPS_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
inline constexpr int64_t kLanes = hn::MaxLanes(D());

// A loop's body is given one of these two to load and store with, and so is written once.
struct WholeVector {
  template <class D>
  HWY_INLINE hn::Vec<D> Load(D d, const hn::TFromD<D>* from) const {
    return hn::LoadU(d, from);
  }
  template <class D>
  HWY_INLINE void Store(hn::Vec<D> v, D d, hn::TFromD<D>* to) const {
    hn::StoreU(v, d, to);
  }
};

// Whether a masked load or store is sure to leave alone the memory behind its other lanes. With
// AVX2, AMD's manual allows those a fault, which cannot come from the page of the first lane.
template <class T>
HWY_INLINE bool CanMask([[maybe_unused]] const T* address) {
#if HWY_TARGET == HWY_AVX2
  constexpr uintptr_t kPageBytes = 4096;
  return sizeof(T) >= 4 && reinterpret_cast<uintptr_t>(address) % kPageBytes <= kPageBytes - 32;
#else
  return !HWY_MEM_OPS_MIGHT_FAULT;
#endif
}

struct PartialVector {
  // The other lanes hold copies of an element or zero.
  template <class D, class T = hn::TFromD<D>>
  HWY_INLINE hn::Vec<D> Load(D d, const T* from) const {
    if (kLanes<D> <= 2 || lanes == 1) return hn::Set(d, *from);
    if (CanMask(from)) return hn::MaskedLoad(hn::FirstN(d, lanes), d, from);
    T padded[kLanes<D>] = {};
    std::memcpy(padded, from, lanes * sizeof(T));
    return hn::LoadU(d, padded);
  }

  template <class D, class T = hn::TFromD<D>>
  HWY_INLINE void Store(hn::Vec<D> v, D d, T* to) const {
    if (kLanes<D> <= 2 || lanes == 1) {
      *to = hn::GetLane(v);
    } else if (CanMask(to)) {
      hn::BlendedStore(v, hn::FirstN(d, lanes), d, to);
    } else {
      T padded[kLanes<D>];
      hn::StoreU(v, d, padded);
      std::memcpy(to, padded, lanes * sizeof(T));
    }
  }

  int64_t lanes;
};

// Calls `body(offset, part)` for each vector of a run, in order.
template <class D, class Body>
HWY_INLINE void ForEachVector(D, int64_t count, Body body) {
  int64_t i = 0;
  for (; i + kLanes<D> <= count; i += kLanes<D>) body(i, WholeVector());
  if (kLanes < D >> 1 && i < count) body(i, PartialVector{count - i});
}

// Combines the lanes of a vector, halving it in each step.
template <class D, class Combine>
HWY_INLINE hn::TFromD<D> FoldLanes(D, hn::Vec<D> v, [[maybe_unused]] Combine combine) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kLanes < D >> 1) {
    const hn::Half<D> half;
    return FoldLanes(half, combine(half, hn::LowerHalf(half, v), hn::UpperHalf(half, v)), combine);
  }
#endif
  return hn::GetLane(v);
}

// Combines the vectors `term(offset, part)` of a run into one number, by `combine(d, a, b)`.
template <class D, class Combine, class Term>
HWY_INLINE hn::TFromD<D> FoldVectors(D d, int64_t count, hn::TFromD<D> identity, Combine combine,
                                     Term term) {
  constexpr int64_t kStep = kLanes<D>;
  const WholeVector whole;
  auto total = hn::Set(d, identity);
  int64_t i = 0;
  for (; i + 4 * kStep <= count; i += 4 * kStep) {
    const auto first = combine(d, term(i, whole), term(i + kStep, whole));
    const auto second = combine(d, term(i + 2 * kStep, whole), term(i + 3 * kStep, whole));
    total = combine(d, total, combine(d, first, second));
  }
  for (; i + kStep <= count; i += kStep) total = combine(d, total, term(i, whole));
  if (kStep > 1 && i < count) {
    const auto last = combine(d, total, term(i, PartialVector{count - i}));
    total = hn::IfThenElse(hn::FirstN(d, count - i), last, total);
  }
  return FoldLanes(d, total, combine);
}

// Replaces the `rare` lanes of `result` with `scalar(x, y)`, one by one.
template <class D, class V, class Scalar>
HWY_INLINE V Patch(D d, V result, hn::Mask<D> rare, V x, V y, Scalar scalar) {
  if (HWY_LIKELY(hn::AllFalse(d, rare))) return result;
  hn::TFromD<D> xs[kLanes<D>];
  hn::TFromD<D> ys[kLanes<D>];
  hn::StoreU(x, d, xs);
  hn::StoreU(y, d, ys);
  for (int i = 0; i < kLanes<D>; ++i) xs[i] = scalar(xs[i], ys[i]);
  return hn::IfThenElse(rare, hn::LoadU(d, xs), result);
}

}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
