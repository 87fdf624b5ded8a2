#include "runtime/kernels/workspace.h"

#include <algorithm>

#include "runtime/kernels/vigil.h"

namespace graphd::kernels {

void Workspace::ForEachTask(int64_t count, absl::FunctionRef<void(int64_t)> task) const {
  const auto checked_task = [&](int64_t i) {
    CheckCancelled();
    task(i);
  };
  if (count > 1 && threads() > 1) {
    const Vigil vigil(*this);
    return pool_->Run(count, checked_task);
  }
  for (int64_t i = 0; i < count; ++i) checked_task(i);
}

void Workspace::SplitRange(int64_t count, double nanoseconds, int64_t granule,
                           absl::FunctionRef<void(int64_t, int64_t)> body) const {
  // A few tasks for each thread even out a late start; short ones let cancellation in.
  const double task_nanoseconds =
      std::clamp(nanoseconds / (4 * threads()), kShortestTaskNanoseconds, kLongestTaskNanoseconds);
  const auto items = static_cast<int64_t>(count * (task_nanoseconds / nanoseconds));
  const int64_t length = (items / granule + 1) * granule;
  ForEachTask((count + length - 1) / length,
              [&](int64_t i) { body(i * length, std::min(count, (i + 1) * length)); });
}

}  // namespace graphd::kernels
