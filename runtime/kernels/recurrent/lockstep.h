#pragma once

#include <absl/container/fixed_array.h>

#include <atomic>

#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// Work in phases, whose parts each need all parts of the phase before. Threads stay within one loop
// of the pool, which is cheaper than one for each phase. A thread also does the parts that nobody
// has started, so it never waits for one that has yet to come.
class Lockstep {
 public:
  Lockstep(int64_t phases, int64_t parts) : phases_(phases), progress_(parts) {}

  // Returns when all is done. `work(phase, part)` may fail only by cancellation.
  void Join(int64_t own_part, const Workspace& workspace,
            absl::FunctionRef<void(int64_t, int64_t)> work);

 private:
  // Twice the finished phases, and one more while the next is in hand.
  struct alignas(128) Progress {
    std::atomic<int64_t> marks = 0;
  };

  const int64_t phases_;
  absl::FixedArray<Progress, 4> progress_;
};

}  // namespace graphd::kernels
