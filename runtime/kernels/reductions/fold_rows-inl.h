// Folds each of many adjacent rows into one number.

#if defined(GRAPHD_KERNELS_FOLD_ROWS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAPHD_KERNELS_FOLD_ROWS_INL_H_
#undef GRAPHD_KERNELS_FOLD_ROWS_INL_H_
#else
#define GRAPHD_KERNELS_FOLD_ROWS_INL_H_
#endif

#include <algorithm>

#include "runtime/kernels/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {

// Combines neighbouring lanes, so that two vectors become one.
template <class D, class V, class Combine>
HWY_INLINE V FoldPair([[maybe_unused]] D d, V low, [[maybe_unused]] V high,
                      [[maybe_unused]] Combine combine) {
#if HWY_TARGET == HWY_SCALAR
  return low;
#else
  return combine(d, hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low));
#endif
}

// Lane i of the result combines all the lanes of `vectors[i]`, for as many as there are lanes. That
// takes three steps a vector, where folding each by itself takes eight or more.
template <int64_t kCount, class D, class V, class Combine>
HWY_INLINE V FoldEach(D d, const V* vectors, Combine combine) {
  if constexpr (kCount == 1) {
    return *vectors;
  } else {
    return FoldPair(d, FoldEach<kCount / 2>(d, vectors, combine),
                    FoldEach<kCount / 2>(d, vectors + kCount / 2, combine), combine);
  }
}

// The same for fewer vectors, which are used up.
template <class D, class V, class Combine>
HWY_INLINE V FoldFew(D d, V* vectors, int64_t count, Combine combine) {
  int64_t lanes = kLanes<D>;
  for (; count > 1; lanes /= 2, count = (count + 1) / 2) {
    for (int64_t i = 0; i < count; i += 2) {
      vectors[i / 2] = FoldPair(d, vectors[i], vectors[std::min(i + 1, count - 1)], combine);
    }
  }
  V last = *vectors;
  for (; lanes > 1; lanes /= 2) last = FoldPair(d, last, last, combine);
  return last;
}

// Folds `rows` vectors into a number each. `fill(first, count, vectors)` makes some of them.
template <class D, class Fill, class Combine>
HWY_INLINE void FoldGroups(D d, int64_t rows, Fill fill, Combine combine, hn::TFromD<D>* totals) {
  constexpr int64_t kMostToUnroll = 16;
  for (int64_t first = 0; first < rows; first += kLanes<D>) {
    const int64_t count = std::min(kLanes<D>, rows - first);
    hn::Vec<D> vectors[kLanes<D>];
    fill(first, count, vectors);
    if (kLanes<D> <= kMostToUnroll && count == kLanes<D>) {
      hn::StoreU(FoldEach<std::min(kLanes<D>, kMostToUnroll)>(d, vectors, combine), d,
                 totals + first);
    } else if (count == kLanes<D>) {
      hn::StoreU(FoldFew(d, vectors, count, combine), d, totals + first);
    } else {
      PartialVector{count}.Store(FoldFew(d, vectors, count, combine), d, totals + first);
    }
  }
}

// For rows of two to four, of which loads can deal out the columns.
template <int kLength, class D, class T, class Combine>
HWY_INLINE void FoldTinyRows(D d, const T* input, int64_t rows, Combine combine, T* totals) {
  int64_t row = 0;
  for (; row + kLanes<D> <= rows; row += kLanes<D>) {
    const T* const from = input + row * kLength;
    hn::Vec<D> columns[4];
    if constexpr (kLength == 2) hn::LoadInterleaved2(d, from, columns[0], columns[1]);
    if constexpr (kLength == 3) hn::LoadInterleaved3(d, from, columns[0], columns[1], columns[2]);
    if constexpr (kLength == 4)
      hn::LoadInterleaved4(d, from, columns[0], columns[1], columns[2], columns[3]);
    auto total = combine(d, columns[0], columns[1]);
    for (int i = 2; i < kLength; ++i) total = combine(d, total, columns[i]);
    hn::StoreU(total, d, totals + row);
  }
  for (const hn::CappedTag<T, 1> one; row < rows; ++row) {
    auto total = hn::Set(one, input[row * kLength]);
    for (int i = 1; i < kLength; ++i)
      total = combine(one, total, hn::Set(one, input[row * kLength + i]));
    totals[row] = hn::GetLane(total);
  }
}

// A row's result does not depend on where it lies among the others.
template <class D, class T, class Combine>
HWY_INLINE void FoldRows(D d, const T* input, int64_t rows, int64_t length, T identity,
                         Combine combine, T* totals) {
  if (length == 2) return FoldTinyRows<2>(d, input, rows, combine, totals);
  if (length == 3) return FoldTinyRows<3>(d, input, rows, combine, totals);
  if (length == 4) return FoldTinyRows<4>(d, input, rows, combine, totals);
  constexpr int64_t kStep = kLanes<D>;
  const int64_t whole = length / kStep * kStep;
  const auto in_row = hn::FirstN(d, length - whole);
  const T* const end = input + rows * length;
  const auto fold_vectors = [&](const T* row) HWY_ATTR {
    auto total = hn::Set(d, identity);
    if (whole < length) {
      const auto rest = row + whole + kStep <= end
                            ? hn::LoadU(d, row + whole)
                            : PartialVector{length - whole}.Load(d, row + whole);
      total = hn::IfThenElse(in_row, rest, total);
    }
    const auto at = [&](int64_t i) HWY_ATTR { return hn::LoadU(d, row + i); };
    int64_t i = 0;
    for (; i + 4 * kStep <= whole; i += 4 * kStep) {
      const auto first = combine(d, at(i), at(i + kStep));
      total =
          combine(d, total, combine(d, first, combine(d, at(i + 2 * kStep), at(i + 3 * kStep))));
    }
    for (; i < whole; i += kStep) total = combine(d, total, at(i));
    return total;
  };
  const auto fill = [&](int64_t first, int64_t count, hn::Vec<D>* vectors) HWY_ATTR {
    const T* row = input + first * length;
    if (whole == 0 && row + count * length + kStep <= end) {
#pragma GCC unroll 4
      for (int64_t r = 0; r < count; ++r, row += length) {
        vectors[r] = hn::IfThenElse(in_row, hn::LoadU(d, row), hn::Set(d, identity));
      }
    } else {
      for (int64_t r = 0; r < count; ++r, row += length) vectors[r] = fold_vectors(row);
    }
  };
  FoldGroups(d, rows, fill, combine, totals);
}

}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
