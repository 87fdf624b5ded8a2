#include "runtime/kernels/reductions/hash_rows.h"

#include <absl/hash/hash.h>
#include <bit>

#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/movement/new_tensors.h"
#include "runtime/kernels/movement/views.h"
#include "runtime/kernels/pacer.h"

namespace graphd::kernels {
namespace {

template <class T>
bool EqualsItself(const T* row, int64_t width) {
  return !std::is_floating_point_v<T> || std::equal(row, row + width, row);
}

// Fills the front of `firsts` and `counts`, and returns how many distinct rows there are.
template <class T, class Width>
int64_t NumberRows(const T* data, Width width, DistinctRows& rows, const Workspace& workspace) {
  Pacer pacer(workspace);
  const int64_t count = rows.kinds.size();
  const auto slots = static_cast<int64_t>(std::bit_ceil<uint64_t>(2 * count + 1));
  // Open addressing. A slot holds one more than the number of a distinct row, or 0.
  Tensor table = Zeros(DType::kInt64, {slots}, workspace);
  auto* entries = table.mutable_data<int64_t>();
  auto* firsts = rows.firsts.mutable_data<int64_t>();
  int64_t distinct = 0;
  for (int64_t i = 0; i < count; ++i) {
    pacer.Step(1 + width);
    const T* row = data + i * width;
    int64_t kind = distinct;
    // Rows with a NaN stay out of the table, where they would all collide.
    if (EqualsItself(row, width)) {
      uint64_t slot = 0;
      for (int64_t j = 0; j < width; ++j) slot = absl::HashOf(slot, row[j]);
      for (slot &= slots - 1; entries[slot] != 0; slot = (slot + 1) & (slots - 1)) {
        if (std::equal(row, row + width, data + firsts[entries[slot] - 1] * width)) break;
      }
      if (entries[slot] == 0) entries[slot] = distinct + 1;
      kind = entries[slot] - 1;
    }
    if (kind == distinct) firsts[distinct++] = i;
    rows.kinds.mutable_data<int64_t>()[i] = kind;
    ++rows.counts.mutable_data<int64_t>()[kind];
  }
  return distinct;
}

}  // namespace

DistinctRows HashDistinctRows(const Tensor& matrix, const Workspace& workspace) {
  const auto zeros = [&] { return Zeros(DType::kInt64, {matrix.dim(0)}, workspace); };
  DistinctRows rows{zeros(), zeros(), zeros()};
  const Tensor wide = matrix.dtype() == DType::kString
                          ? matrix
                          : CastTo(WideType(matrix.dtype()), matrix, workspace);
  int64_t distinct = 0;
  Dispatch<float, double, int32_t, int64_t, uint64_t, bool, std::string_view>(
      wide.dtype(), [&]<class T>(T) {
        distinct =
            wide.dim(1) == 1
                ? NumberRows(wide.data<T>(), std::integral_constant<int64_t, 1>(), rows, workspace)
                : NumberRows(wide.data<T>(), wide.dim(1), rows, workspace);
      });
  rows.firsts = Narrowed(rows.firsts, 0, 0, distinct);
  rows.counts = Narrowed(rows.counts, 0, 0, distinct);
  return rows;
}

}  // namespace graphd::kernels
