// The loops that make bools out of pairs of values, and the one that chooses by a bool.

#include <string_view>

#include "runtime/kernels/elementwise/map_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/elementwise/comparison_loops.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/elementwise/arithmetic-inl.h"
#include "runtime/kernels/elementwise/map_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

template <bool kEqual>
MapLoop EqualityLoop(DType dtype) {
  if (dtype == DType::kString) {
    return ScalarLoop<std::string_view>(dtype, [](auto x, auto y) { return (x == y) == kEqual; });
  }
  // Highway's != is false for NaN on some targets.
  return VectorLoop<float, double, uint32_t, uint64_t, uint8_t, uint16_t>(
      Signless(dtype), kCheap,
      [](auto, auto x, auto y) HWY_ATTR { return kEqual ? x == y : hn::Not(x == y); });
}

template <bool kOrEqual, class D, class V>
HWY_INLINE hn::Mask<D> Precedes(D, V x, V y) {
  if constexpr (!kOrEqual) {
    return x < y;
  } else if constexpr (kHoldsFloats<D>) {
    return x <= y;
  } else {
    return hn::Not(y < x);
  }
}

template <bool kLess, bool kOrEqual>
MapLoop OrderLoop(DType dtype) {
  return OrderedLoop(dtype, [](auto d, auto x, auto y) HWY_ATTR {
    return kLess ? Precedes<kOrEqual>(d, x, y) : Precedes<kOrEqual>(d, y, x);
  });
}

MapLoop FindComparisonLoop(Comparison comparison, DType dtype) {
  switch (comparison) {
    case Comparison::kEqual:
      return EqualityLoop<true>(dtype);
    case Comparison::kNotEqual:
      return EqualityLoop<false>(dtype);
    case Comparison::kLess:
      return OrderLoop<true, false>(dtype);
    case Comparison::kLessEqual:
      return OrderLoop<true, true>(dtype);
    case Comparison::kGreater:
      return OrderLoop<false, false>(dtype);
    case Comparison::kGreaterEqual:
      return OrderLoop<false, true>(dtype);
  }
  return {};
}

template <class D, class Bytes>
HWY_INLINE hn::Vec<D> WidenBytes([[maybe_unused]] D d, Bytes bytes) {
  if constexpr (sizeof(hn::TFromD<D>) == 1) {
    return bytes;
  } else if constexpr (sizeof(hn::TFromD<D>) == 8) {
    return hn::PromoteTo(d, hn::PromoteTo(hn::Rebind<uint32_t, D>(), bytes));
  } else {
    return hn::PromoteTo(d, bytes);
  }
}

template <class T>
HWY_FLATTEN void RunSelect(const MapRun& run) {
  using D = hn::ScalableTag<T>;
  using Conditions = InputStream<hn::Rebind<uint8_t, D>>;
  const D d;
  typename Conditions::Room condition_room;
  typename InputStream<D>::Room room[2];
  const Conditions condition(run, 0, condition_room);
  const InputStream<D> if_true(run, 1, room[0]);
  const InputStream<D> if_false(run, 2, room[1]);
  T* const output = static_cast<T*>(run.output);
  ForEachVector(d, run.count, [&](int64_t i, auto part) HWY_ATTR {
    const auto is_false = WidenBytes(d, condition.Load(i, part)) == hn::Zero(d);
    part.Store(hn::IfThenElse(is_false, if_false.Load(i, part), if_true.Load(i, part)), d,
               output + i);
  });
}

void RunSelectStrings(const MapRun& run) {
  for (int64_t i = 0; i < run.count; ++i) {
    const int chosen = static_cast<const bool*>(run.inputs[0])[run.repeats[0] ? 0 : i] ? 1 : 2;
    static_cast<std::string_view*>(run.output)[i] =
        static_cast<const std::string_view*>(run.inputs[chosen])[run.repeats[chosen] ? 0 : i];
  }
}

MapLoop FindSelectLoopOfSize(size_t size) {
  const double cost = kCheap * static_cast<double>(size);
  switch (size) {
    case 1:
      return {RunSelect<uint8_t>, cost};
    case 2:
      return {RunSelect<uint16_t>, cost};
    case 4:
      return {RunSelect<uint32_t>, cost};
    case 8:
      return {RunSelect<uint64_t>, cost};
    default:
      return {RunSelectStrings, kOneByOne};
  }
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(FindComparisonLoop);
HWY_EXPORT(FindSelectLoopOfSize);

MapLoop FindLoop(Comparison comparison, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(FindComparisonLoop)(comparison, dtype);
}

MapLoop FindSelectLoop(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(FindSelectLoopOfSize)(SizeOf(dtype));
}

}  // namespace graphd::kernels
#endif
