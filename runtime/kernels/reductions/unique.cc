#include "runtime/kernels/reductions/unique.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <numeric>

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/movement/gather.h"
#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/kernels/pacer.h"
#include "runtime/kernels/reductions/hash_rows.h"

namespace graphd::kernels {
namespace {

using RowOrder = absl::FunctionRef<std::weak_ordering(int64_t, int64_t)>;

template <class T>
std::weak_ordering Compare(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) <=> std::isnan(b);
  return (a > b) <=> (a < b);
}

// Sets each of `firsts` to the first row that equals its own, and lists the rows in `order`.
void GroupRows(RowOrder compare, std::span<int64_t> order, int64_t* firsts) {
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](int64_t a, int64_t b) {
    const std::weak_ordering relation = compare(a, b);
    return std::is_eq(relation) ? a < b : std::is_lt(relation);
  });
  for (size_t i = 0; i < order.size(); ++i) {
    const bool repeats = i > 0 && std::is_eq(compare(order[i - 1], order[i]));
    firsts[order[i]] = repeats ? firsts[order[i - 1]] : order[i];
  }
}

DistinctRows SortDistinctRows(const Tensor& matrix, bool sorted, const Workspace& workspace) {
  Pacer pacer(workspace);
  const auto zeros = [&](int64_t size) { return Zeros(DType::kInt64, {size}, workspace); };
  const int64_t rows = matrix.dim(0);
  const int64_t width = matrix.dim(1);
  Tensor scratch = zeros(rows);
  const std::span order(scratch.mutable_data<int64_t>(), rows);
  DistinctRows result{.kinds = zeros(rows)};
  auto* kinds = result.kinds.mutable_data<int64_t>();
  DispatchWide(matrix.dtype(), [&]<class T>(T) {
    const auto compare = [&](int64_t a, int64_t b) {
      pacer.Step(1 + width);
      const T* x = matrix.data<T>() + a * width;
      const T* y = matrix.data<T>() + b * width;
      return std::lexicographical_compare_three_way(x, x + width, y, y + width, Compare<T>);
    };
    GroupRows(compare, order, kinds);
  });
  if (!sorted) std::iota(order.begin(), order.end(), 0);

  // In either order a row comes after its first, whose entry is by then the number of its kind.
  const int64_t distinct =
      std::ranges::count_if(order, pacer.Paced([&](int64_t i) { return kinds[i] == i; }));
  result.firsts = zeros(distinct);
  result.counts = zeros(distinct);
  for (int64_t next = 0; const int64_t row : order) {
    pacer.Step();
    const bool is_first = kinds[row] == row;
    if (is_first) result.firsts.mutable_data<int64_t>()[next] = row;
    kinds[row] = is_first ? next++ : kinds[kinds[row]];
    ++result.counts.mutable_data<int64_t>()[kinds[row]];
  }
  return result;
}

}  // namespace

// Hashing leaves fewer rows to sort. The sort still merges those that have a NaN.
DistinctRows FindDistinctRows(const Tensor& matrix, bool sorted, const Workspace& workspace) {
  DistinctRows hashed = HashDistinctRows(matrix, workspace);
  const int64_t count = hashed.firsts.size();
  const int64_t limits[] = {matrix.dim(0)};
  Tensor fewer = Tensor::Allocate(matrix.dtype(), {count, matrix.dim(1)}, workspace.account());
  GatherRows(matrix, RowNumbers(hashed.firsts, count, limits, BadIndex::kFail, workspace), 1, 1,
             fewer, workspace);

  DistinctRows result = SortDistinctRows(fewer, sorted, workspace);
  const auto* const merged = result.kinds.data<int64_t>();
  auto* const counts = result.counts.mutable_data<int64_t>();
  Pacer pacer(workspace);
  for (int64_t i = 0; i < count; ++i, pacer.Step())
    counts[merged[i]] += hashed.counts.data<int64_t>()[i] - 1;
  const auto look_up = [&](Tensor& indices, const int64_t* table) {
    for (int64_t& index : std::span(indices.mutable_data<int64_t>(), indices.size())) {
      pacer.Step();
      index = table[index];
    }
  };
  look_up(result.firsts, hashed.firsts.data<int64_t>());
  look_up(hashed.kinds, merged);
  result.kinds = hashed.kinds;
  return result;
}

}  // namespace graphd::kernels
