#pragma once

#include <cstdint>
#include <limits>

#include "runtime/core/dtype.h"
#include "runtime/kernels/elementwise/map_loops.h"
#include "runtime/kernels/reductions/axis_split.h"
#include "runtime/kernels/reductions/reduce.h"

namespace graphd::kernels {

// The value that no other of its type loses to, in a search for the largest or the smallest.
template <class T, bool kLargest>
constexpr T Worst() {
  using Limits = std::numeric_limits<T>;
  if constexpr (Limits::has_infinity) return kLargest ? -Limits::infinity() : Limits::infinity();
  return kLargest ? Limits::lowest() : Limits::max();
}

// Combines along the middle axis, which is not empty. Columns are walked one vector at a time, so
// this suits slices that are either single rows or small.
using SliceReduction = void (*)(const void* input, AxisSplit split, void* output);

// totals = start, combined with each of `count` rows in turn. `start` may be `totals`.
using RowCombination = void (*)(const void* start, const void* rows, int64_t count, int64_t stride,
                                int64_t columns, void* totals);

struct ReductionLoops {
  SliceReduction reduce_slices;
  RowCombination combine_rows;
};

inline BinaryFn CombinerOf(Reduction reduction) {
  using enum BinaryFn;
  constexpr BinaryFn kCombiners[] = {kAdd, kAdd, kMul, kMaximum, kMinimum, kMinimum, kMaximum};
  return kCombiners[static_cast<int>(reduction)];
}

// For kAdd and kMul on the wide types, and kMaximum and kMinimum also on uint8 and bool.
ReductionLoops FindReductionLoops(BinaryFn fn, DType dtype);

// sums[i] = sums[i - 1] + rows[i], from i = 0, for `count` rows that are `stride` apart in both.
using RunningSum = void (*)(const void* rows, int64_t count, int64_t stride, int64_t columns,
                            void* sums);

// For the wide types.
RunningSum FindRunningSum(DType dtype);

// Writes the position along the middle axis of the first largest or smallest element, for the first
// `columns` of each slice. NaN is passed over; a column of nothing else gives 0. The length is from
// 1 to 2^31 - 1.
using ExtremeSearch = void (*)(const void* input, AxisSplit split, int64_t columns,
                               int64_t* positions);

// For the wide types.
ExtremeSearch FindExtremeSearch(bool largest, DType dtype);

// The first position in [begin, end) whose element is above `limit` or is NaN; or else `end`.
using AboveSearch = int64_t (*)(const void* input, int64_t begin, int64_t end, const void* limit);

// For the wide types.
AboveSearch FindAboveSearch(DType dtype);

}  // namespace graphd::kernels
