#pragma once

#include "runtime/kernels/movement/row_numbers.h"

namespace graphd::kernels {

// Every thread reads all the row numbers, which pays only if an update takes much longer than that.
inline constexpr double kLeastSharedRowNanoseconds = 8;
inline constexpr double kLeastSharedNanoseconds = 20'000;
inline constexpr double kNanosecondsBetweenChecks = 500'000;

// Calls `apply(update, row)` for each update. Each thread owns a stretch of the target's rows.
template <class Apply>
void ForEachUpdate(const RowNumbers& rows, double nanoseconds_each, const Workspace& workspace,
                   Apply apply) {
  const bool shared = nanoseconds_each >= kLeastSharedRowNanoseconds &&
                      nanoseconds_each * rows.size() >= kLeastSharedNanoseconds;
  const int64_t owners = shared ? workspace.threads() : 1;
  const int64_t stretch = (rows.limit() + owners - 1) / owners;
  const auto batch = static_cast<int64_t>(kNanosecondsBetweenChecks / nanoseconds_each) + 1;
  workspace.ForEachTask(owners, [&](int64_t owner) {
    const int64_t* numbers = rows.data();
    // A copy of its own, or each store would make the compiler read what it captured again.
    const Apply own = apply;
    const int64_t first_row = owner * stretch;
    const int64_t end_row = first_row + stretch;
    for (int64_t begin = 0; begin < rows.size(); begin += batch) {
      workspace.CheckCancelled();
      const int64_t end = std::min(rows.size(), begin + batch);
#pragma GCC unroll 4
      for (int64_t i = begin; i < end; ++i) {
        if (numbers[i] >= first_row && numbers[i] < end_row) own(i, numbers[i]);
      }
    }
  });
}

}  // namespace graphd::kernels
