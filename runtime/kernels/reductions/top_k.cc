#include "runtime/kernels/reductions/top_k.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <span>
#include <type_traits>

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/pacer.h"
#include "runtime/kernels/reductions/reduce_loops.h"

namespace graphd::kernels {
namespace {

// Up to this k, insertion beats selection.
constexpr int64_t kFew = 16;
constexpr int64_t kShortRow = 512;
// A sort of more keys than this is cut into parts, between which it can be cancelled.
constexpr int64_t kLongestSort = 1 << 16;

// An element and its position as one unsigned integer, which is larger for the one that ranks
// higher. No two are equal, so that any sort gives the same order.
template <class T>
using Key = std::conditional_t<sizeof(T) == 4, uint64_t, __uint128_t>;

template <class T>
Key<T> KeyOf(T value, int64_t position) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  constexpr Bits kSign = Bits{1} << (8 * sizeof(T) - 1);
  auto bits = std::bit_cast<Bits>(value + T{0});  // The addition takes -0 to 0.
  if constexpr (std::is_floating_point_v<T>) {
    // Without a branch, which random signs would defeat.
    const Bits if_negative = -static_cast<Bits>(bits >= kSign);
    bits = (bits ^ (if_negative | kSign)) | -static_cast<Bits>(std::isnan(value));
  } else if constexpr (std::is_signed_v<T>) {
    bits ^= kSign;
  }
  return Key<T>{bits} << 32 | ~static_cast<uint32_t>(position);
}

int32_t PositionOf(auto key) { return static_cast<int32_t>(~static_cast<uint32_t>(key)); }

template <class K>
void PutBestFirst(K* keys, int64_t rank, int64_t count, const Workspace& workspace) {
  if (count <= kLongestSort)
    return std::nth_element(keys, keys + rank, keys + count, std::greater());
  Pacer pacer(workspace);
  std::nth_element(keys, keys + rank, keys + count, pacer.Paced(std::greater()));
}

template <class K>
void SortDescending(K* keys, int64_t count, const Workspace& workspace) {
  if (count <= kLongestSort) return std::sort(keys, keys + count, std::greater());
  const int64_t half = count / 2;
  PutBestFirst(keys, half, count, workspace);
  workspace.ForEachTask(2, [&](int64_t part) {
    SortDescending(keys + part * half, part == 0 ? half : count - half, workspace);
  });
}

// Puts a key in its place among sorted ones, of which the last drops out. There is no branch to
// mispredict.
template <class K>
void Insert(K key, std::span<K> sorted) {
  for (K& held : sorted) {
    const K exchange = (held ^ key) & -static_cast<K>(key > held);
    held ^= exchange;
    key ^= exchange;
  }
}

// Keeps the best so far in order, and skips by vectors what does not beat the last of them.
template <class T>
void SelectFew(const T* row, int64_t length, std::span<Key<T>> keys, AboveSearch find_above,
               const Workspace& workspace) {
  Pacer pacer(workspace);
  std::ranges::fill(keys, 0);
  int64_t next = 0;
  // At first, most elements would beat it.
  for (; next < std::min(length, 8 * std::ssize(keys)); ++next)
    Insert(KeyOf(row[next], next), keys);
  for (; next < length; ++next) {
    const T limit = row[PositionOf(keys.back())];
    if (std::isnan(limit) || (next = find_above(row, next, length, &limit)) == length) return;
    pacer.Step();
    Insert(KeyOf(row[next], next), keys);
  }
}

// The same for a larger k: collects candidates until there is no more room, and keeps the best.
template <class T>
void SelectMany(const T* row, int64_t length, int64_t k, std::span<Key<T>> keys,
                AboveSearch find_above, const Workspace& workspace) {
  const int64_t room = std::ssize(keys);
  ForEachStretch(room, workspace, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) keys[i] = KeyOf(row[i], i);
  });
  Pacer pacer(workspace);
  for (int64_t next = room, count = room; count > k;) {
    PutBestFirst(keys.data(), k - 1, count, workspace);
    count = k;
    const T limit = row[PositionOf(keys[k - 1])];
    if (std::isnan(limit)) break;
    while (count < room && (next = find_above(row, next, length, &limit)) < length) {
      keys[count++] = KeyOf(row[next], next);
      ++next;
      pacer.Step();
    }
  }
  SortDescending(keys.data(), k, workspace);
}

// For k = 1 and short rows, where it is quicker to pass over them twice in vectors.
template <class T>
void SelectBest(const T* input, int64_t rows, int64_t length, T* values, int32_t* positions) {
  constexpr int64_t kGroup = 64;
  const ExtremeSearch search = FindExtremeSearch(/*largest=*/true, DTypeOf<T>());
  const SliceReduction reduce = FindReductionLoops(BinaryFn::kMaximum, DTypeOf<T>()).reduce_slices;
  for (int64_t first = 0; first < rows; first += kGroup) {
    const AxisSplit group{std::min(kGroup, rows - first), length, 1};
    int64_t found[kGroup];
    search(input + first * length, group, 1, found);
    reduce(input + first * length, group, values + first);
    for (int64_t r = first; r < first + group.outer; ++r) {
      const T* row = input + r * length;
      const auto is_nan = [](T x) { return std::isnan(x); };
      positions[r] =
          is_nan(values[r]) ? std::find_if(row, row + length, is_nan) - row : found[r - first];
      values[r] = row[positions[r]];
    }
  }
}

template <class T>
void TopK(const T* input, int64_t rows, int64_t length, int64_t k, T* values, int32_t* positions,
          const Workspace& workspace) {
  const AboveSearch find_above = FindAboveSearch(DTypeOf<T>());
  const int64_t room = k <= kFew ? k : std::min(length, 2 * k);
  const double per_row = 0.1 * static_cast<double>(length) + 50 * static_cast<double>(room);
  workspace.ForEachRange(rows, per_row, 1, [&](int64_t begin, int64_t end) {
    if (k == 1 && length <= kShortRow) {
      return SelectBest(input + begin * length, end - begin, length, values + begin,
                        positions + begin);
    }
    const Buffer scratch = workspace.Scratch(room * sizeof(Key<T>));
    const std::span keys(scratch.as<Key<T>>(), room);
    for (int64_t r = begin; r < end; ++r) {
      const T* row = input + r * length;
      if (k <= kFew) {
        SelectFew(row, length, keys, find_above, workspace);
      } else {
        SelectMany(row, length, k, keys, find_above, workspace);
      }
      ForEachStretch(k, workspace, [&](int64_t first, int64_t last) {
        for (int64_t i = first; i < last; ++i) {
          positions[r * k + i] = PositionOf(keys[i]);
          values[r * k + i] = row[PositionOf(keys[i])];
        }
      });
    }
  });
}

}  // namespace

void TopK(const Tensor& input, Tensor& values, Tensor& positions, const Workspace& workspace) {
  const int last = input.rank() - 1;
  DispatchWide(input.dtype(), [&]<class T>(T) {
    TopK(input.data<T>(), input.size() / input.dim(last), input.dim(last), values.dim(last),
         values.mutable_data<T>(), positions.mutable_data<int32_t>(), workspace);
  });
}

}  // namespace graphd::kernels
