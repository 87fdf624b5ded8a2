#include "runtime/kernels/movement/gather.h"

#include <algorithm>

#include "runtime/kernels/movement/copy_bytes.h"

namespace graphd::kernels {
namespace {

template <class Size>
void GatherFromTable(const std::byte* table, const int64_t* rows, int64_t count, Size row_bytes,
                     std::byte* to) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i, to += row_bytes) {
    if (rows[i] >= 0) [[likely]] {
      CopyBytes(table + rows[i] * row_bytes, to, row_bytes);
    } else {
      std::memset(to, 0, row_bytes);
    }
  }
}

struct Stretch {
  int64_t begin = 0;
  int64_t end = 0;
};

// The longest stretch of positions that name adjacent rows in order, as those of a padding do. It
// is empty if there is none worth copying as one piece.
Stretch FindAdjacentRows(const RowNumbers& rows) {
  constexpr int64_t kShortest = 8;
  Stretch longest;
  for (int64_t begin = 0, end = 1; begin < rows.size(); begin = end++) {
    while (end < rows.size() && rows.data()[begin] >= 0 &&
           rows.data()[end] == rows.data()[end - 1] + 1)
      ++end;
    if (end - begin >= std::max(kShortest, longest.end - longest.begin)) longest = {begin, end};
  }
  return longest;
}

}  // namespace

void GatherRows(const Tensor& from, const RowNumbers& rows, int64_t batches, int64_t tables,
                Tensor& to, const Workspace& workspace) {
  if (to.size() == 0) return;
  const int64_t per_table = rows.size() / batches;
  const int64_t total = rows.size() * tables;
  const Stretch adjacent = batches == 1 && tables >= 8 ? FindAdjacentRows(rows) : Stretch();
  WithConstantSize(to.bytes() / total, [&](auto row_bytes) {
    const auto gather = [&](int64_t begin, int64_t end) {
      int64_t table = begin / per_table;
      for (int64_t first = begin % per_table; begin < end; ++table, first = 0) {
        const int64_t count = std::min(per_table - first, end - begin);
        const int64_t batch = batches == 1 ? 0 : table / tables;
        const std::byte* source = from.data() + table * rows.limit() * row_bytes;
        const int64_t* numbers = rows.data() + batch * per_table;
        std::byte* target = to.mutable_data() + table * per_table * row_bytes;
        const auto gather_between = [&](int64_t low, int64_t high) {
          GatherFromTable(source, numbers + low, high - low, row_bytes, target + low * row_bytes);
        };
        if (adjacent.end > 0 && count == per_table) {
          gather_between(0, adjacent.begin);
          std::memcpy(target + adjacent.begin * row_bytes,
                      source + numbers[adjacent.begin] * row_bytes,
                      (adjacent.end - adjacent.begin) * row_bytes);
          gather_between(adjacent.end, per_table);
        } else {
          gather_between(first, first + count);
        }
        begin += count;
      }
    };
    workspace.ForEachRange(total, 1 + CopyNanoseconds(row_bytes), 1, gather);
  });
}

}  // namespace graphd::kernels
