#include "runtime/kernels/movement/gather.h"

#include "runtime/kernels/movement/copy_bytes.h"

namespace graphd::kernels {
namespace {

template <class Size>
void GatherFromTable(const std::byte* table, const int64_t* rows, int64_t count, Size row_bytes,
                     std::byte* to) {
  for (int64_t i = 0; i < count; ++i, to += row_bytes) {
    if (rows[i] >= 0) [[likely]] {
      CopyBytes(table + rows[i] * row_bytes, to, row_bytes);
    } else {
      std::memset(to, 0, row_bytes);
    }
  }
}

}  // namespace

void GatherRows(const Tensor& from, const RowNumbers& rows, int64_t batches, int64_t tables,
                Tensor& to, const Workspace& workspace) {
  if (to.size() == 0) return;
  const int64_t per_table = rows.size() / batches;
  const int64_t total = rows.size() * tables;
  WithConstantSize(to.bytes() / total, [&](auto row_bytes) {
    const auto gather = [&](int64_t begin, int64_t end) {
      int64_t table = begin / per_table;
      for (int64_t first = begin % per_table; begin < end; ++table, first = 0) {
        const int64_t count = std::min(per_table - first, end - begin);
        const int64_t batch = batches == 1 ? 0 : table / tables;
        GatherFromTable(from.data() + table * rows.limit() * row_bytes,
                        rows.data() + batch * per_table + first, count, row_bytes,
                        to.mutable_data() + begin * row_bytes);
        begin += count;
      }
    };
    workspace.ForEachRange(total, 1 + CopyNanoseconds(row_bytes), 1, gather);
  });
}

}  // namespace graphd::kernels
