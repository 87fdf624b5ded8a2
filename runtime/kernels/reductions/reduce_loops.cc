#include "runtime/kernels/reductions/reduce_loops.h"

#include <algorithm>
#include <type_traits>

#include "runtime/kernels/elementwise/cast.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/reductions/reduce_loops.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/elementwise/arithmetic-inl.h"
#include "runtime/kernels/elementwise/map_loops-inl.h"
#include "runtime/kernels/reductions/fold_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

template <class Combine, class T>
constexpr T Neutral() {
  if constexpr (std::is_same_v<Combine, Plus>) return 0;
  if constexpr (std::is_same_v<Combine, Times>) return 1;
  return Worst<T, std::is_same_v<Combine, Maximum>>();
}

template <class T, class Combine>
HWY_FLATTEN void CombineRows(const void* start, const void* rows, int64_t count, int64_t stride,
                             int64_t columns, void* totals) {
  const hn::ScalableTag<T> d;
  ForEachVector(d, columns, [&](int64_t i, auto part) HWY_ATTR {
    auto total = part.Load(d, static_cast<const T*>(start) + i);
    for (int64_t row = 0; row < count; ++row) {
      total = Combine()(d, total, part.Load(d, static_cast<const T*>(rows) + row * stride + i));
    }
    part.Store(total, d, static_cast<T*>(totals) + i);
  });
}

template <class T, class Combine>
HWY_FLATTEN void ReduceSlices(const void* input, AxisSplit split, void* output) {
  const hn::ScalableTag<T> d;
  const T* slice = static_cast<const T*>(input);
  T* const totals = static_cast<T*>(output);
  if (split.inner == 1) {
    return FoldRows(d, slice, split.outer, split.length, Neutral<Combine, T>(), Combine(), totals);
  }
  for (int64_t s = 0; s < split.outer; ++s, slice += split.length * split.inner) {
    CombineRows<T, Combine>(slice, slice + split.inner, split.length - 1, split.inner, split.inner,
                            totals + s * split.inner);
  }
}

template <class Combine, class... Types>
ReductionLoops LoopsOf(DType dtype) {
  ReductionLoops loops{};
  Dispatch<Types...>(dtype, [&]<class T>(T) {
    loops = {ReduceSlices<T, Combine>, CombineRows<T, Combine>};
  });
  return loops;
}

template <class Combine>
ReductionLoops WrappingLoops(DType dtype) {
  return LoopsOf<Combine, float, double, uint32_t, uint64_t>(Signless(dtype));
}

template <class Combine>
ReductionLoops OrderedLoops(DType dtype) {
  return LoopsOf<Combine, float, double, int32_t, int64_t, uint64_t, uint8_t>(
      dtype == DType::kBool ? DType::kUInt8 : dtype);
}

ReductionLoops FindReductionLoopsHere(BinaryFn fn, DType dtype) {
  if (fn == BinaryFn::kAdd) return WrappingLoops<Plus>(dtype);
  if (fn == BinaryFn::kMul) return WrappingLoops<Times>(dtype);
  return fn == BinaryFn::kMaximum ? OrderedLoops<Maximum>(dtype) : OrderedLoops<Minimum>(dtype);
}

template <class T>
HWY_FLATTEN void SumRowsSoFar(const void* rows, int64_t count, int64_t stride, int64_t columns,
                              void* sums) {
  const hn::ScalableTag<T> d;
  const T* const from = static_cast<const T*>(rows);
  T* const to = static_cast<T*>(sums);
  // Long rows go a few at a time, so that they are read in the order of memory.
  const int64_t band = columns <= 4 * kLanes<decltype(d)> ? count : 4;
  for (int64_t first = 0; first < count; first += band) {
    ForEachVector(d, columns, [&](int64_t i, auto part) HWY_ATTR {
      auto total = part.Load(d, to + (first - 1) * stride + i);
      for (int64_t row = first; row < std::min(count, first + band); ++row) {
        total += part.Load(d, from + row * stride + i);
        part.Store(total, d, to + row * stride + i);
      }
    });
  }
}

RunningSum FindRunningSumHere(DType dtype) {
  RunningSum loop = nullptr;
  Dispatch<float, double, uint32_t, uint64_t>(Signless(dtype),
                                              [&]<class T>(T) { loop = SumRowsSoFar<T>; });
  return loop;
}

template <bool kLargest, class V>
HWY_INLINE auto Beats(V challenger, V best) {
  return kLargest ? challenger > best : challenger < best;
}

// The first position in [begin, end) whose element `matches`; or else `end`.
template <class D, class Matches>
HWY_INLINE int64_t FindFirst(D d, const hn::TFromD<D>* row, int64_t begin, int64_t end,
                             Matches matches) {
  int64_t i = begin;
  for (; i + kLanes<D> <= end; i += kLanes<D>) {
    const auto found = matches(hn::LoadU(d, row + i));
    if (!hn::AllFalse(d, found)) return i + hn::FindKnownFirstTrue(d, found);
  }
  if (i == end) return end;
  const int64_t lane = hn::FindFirstTrue(d, matches(PartialVector{end - i}.Load(d, row + i)));
  return lane < 0 ? end : std::min(i + lane, end);
}

// Finds the best value, and then where it is.
template <class T, bool kLargest>
HWY_INLINE int64_t SearchRow(const T* row, int64_t length) {
  const hn::ScalableTag<T> d;
  const auto worst = hn::Set(d, Worst<T, kLargest>());
  const auto better = [](auto, auto x, auto y)
                          HWY_ATTR { return kLargest ? hn::Max(x, y) : hn::Min(x, y); };
  const T best =
      FoldVectors(d, length, Worst<T, kLargest>(), better, [&](int64_t i, auto part) HWY_ATTR {
        const auto x = part.Load(d, row + i);
        return hn::IfThenElse(x == x, x, worst);
      });
  if (best == Worst<T, kLargest>()) return 0;
  return FindFirst(d, row, 0, length, [&](auto x) HWY_ATTR { return x == hn::Set(d, best); });
}

// For fewer columns than a vector holds, or a single one.
template <bool kLargest, class D, class T>
HWY_INLINE void SearchFewColumns(D d, const T* input, int64_t length, int64_t stride,
                                 int64_t columns, int64_t* positions) {
  const hn::RebindToSigned<D> di;
  auto best = hn::Set(d, Worst<T, kLargest>());
  auto where = hn::Zero(di);
  for (int64_t r = 0; r < length; ++r) {
    const auto x = PartialVector{columns}.Load(d, input + r * stride);
    where = hn::IfThenElse(hn::RebindMask(di, Beats<kLargest>(x, best)), hn::Set(di, r), where);
    best = kLargest ? AtLeast(best, x) : AtMost(best, x);
  }
  hn::TFromD<decltype(di)> lanes[kLanes<D>];
  hn::StoreU(where, di, lanes);
  std::copy_n(lanes, std::min(columns, kLanes<D>), positions);
}

// Keeps the best so far of a strip of columns in memory, so that the rows are read in order.
template <class T, bool kLargest>
HWY_INLINE void SearchColumns(const T* input, int64_t length, int64_t stride, int64_t columns,
                              int64_t* positions) {
  constexpr int64_t kStrip = 512;
  const hn::ScalableTag<T> d;
  const hn::RebindToSigned<decltype(d)> di;
  HWY_ALIGN T best[kStrip];
  HWY_ALIGN hwy::MakeSigned<T> where[kStrip];
  for (int64_t first = 0; first < columns; first += kStrip) {
    const int64_t width = std::min(kStrip, columns - first);
    for (int64_t i = 0; i < width; i += kLanes<decltype(d)>) {
      hn::Store(hn::Set(d, Worst<T, kLargest>()), d, best + i);
      hn::Store(hn::Zero(di), di, where + i);
    }
    for (int64_t r = 0; r < length; ++r) {
      ForEachVector(d, width, [&](int64_t i, auto part) HWY_ATTR {
        const auto x = part.Load(d, input + r * stride + first + i);
        const auto wins = Beats<kLargest>(x, hn::Load(d, best + i));
        const auto old = hn::Load(di, where + i);
        hn::Store(hn::IfThenElse(wins, x, hn::Load(d, best + i)), d, best + i);
        hn::Store(hn::IfThenElse(hn::RebindMask(di, wins), hn::Set(di, r), old), di, where + i);
      });
    }
    std::copy_n(where, width, positions + first);
  }
}

template <class T, bool kLargest>
HWY_FLATTEN void SearchExtremes(const void* input, AxisSplit split, int64_t columns,
                                int64_t* positions) {
  constexpr int64_t kShortRow = 8;
  const hn::ScalableTag<T> d;
  for (int64_t s = 0; s < split.outer; ++s, positions += split.inner) {
    const T* slice = static_cast<const T*>(input) + s * split.length * split.inner;
    if (split.inner == 1 && split.length <= kShortRow) {
      SearchFewColumns<kLargest>(hn::CappedTag<T, 1>(), slice, split.length, 1, 1, positions);
    } else if (split.inner == 1) {
      *positions = SearchRow<T, kLargest>(slice, split.length);
    } else if (columns < kLanes<decltype(d)>) {
      SearchFewColumns<kLargest>(d, slice, split.length, split.inner, columns, positions);
    } else {
      SearchColumns<T, kLargest>(slice, split.length, split.inner, columns, positions);
    }
  }
}

ExtremeSearch FindExtremeSearchHere(bool largest, DType dtype) {
  ExtremeSearch loop = nullptr;
  DispatchWide(dtype, [&]<class T>(T) {
    loop = largest ? SearchExtremes<T, true> : SearchExtremes<T, false>;
  });
  return loop;
}

template <class T>
HWY_FLATTEN int64_t SearchAbove(const void* input, int64_t begin, int64_t end, const void* limit) {
  const hn::ScalableTag<T> d;
  const auto limits = hn::Set(d, *static_cast<const T*>(limit));
  return FindFirst(d, static_cast<const T*>(input), begin, end, [&](auto x) HWY_ATTR {
    if constexpr (hwy::IsFloat<T>()) {
      return hn::Not(x <= limits);
    } else {
      return x > limits;
    }
  });
}

AboveSearch FindAboveSearchHere(DType dtype) {
  AboveSearch loop = nullptr;
  DispatchWide(dtype, [&]<class T>(T) { loop = SearchAbove<T>; });
  return loop;
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(FindReductionLoopsHere);
HWY_EXPORT(FindRunningSumHere);
HWY_EXPORT(FindExtremeSearchHere);
HWY_EXPORT(FindAboveSearchHere);

ReductionLoops FindReductionLoops(BinaryFn fn, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(FindReductionLoopsHere)(fn, dtype);
}

RunningSum FindRunningSum(DType dtype) { return HWY_DYNAMIC_DISPATCH(FindRunningSumHere)(dtype); }

ExtremeSearch FindExtremeSearch(bool largest, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(FindExtremeSearchHere)(largest, dtype);
}

AboveSearch FindAboveSearch(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(FindAboveSearchHere)(dtype);
}

}  // namespace graphd::kernels
#endif
