#include "runtime/kernels/recurrent/lockstep.h"

#include <hwy/cache_control.h>

#include <thread>

namespace graphd::kernels {

void Lockstep::Join(int64_t own_part, const Workspace& workspace,
                    absl::FunctionRef<void(int64_t, int64_t)> work) {
  constexpr int kSpinsToYield = 256;
  const int64_t parts = std::ssize(progress_);
  for (int64_t phase = 0; phase < phases_; ++phase) {
    workspace.CheckCancelled();
    for (int64_t turn = 0; turn < parts; ++turn) {
      const int64_t part = (own_part + turn) % parts;
      std::atomic<int64_t>& marks = progress_[part].marks;
      int64_t idle = 2 * phase;
      if (marks != idle || !marks.compare_exchange_strong(idle, idle + 1)) continue;
      work(phase, part);
      marks.store(idle + 2, std::memory_order_release);
    }
    for (const Progress& progress : progress_) {
      for (int64_t spins = 1; progress.marks < 2 * phase + 2; ++spins) {
        hwy::Pause();
        if (spins % kSpinsToYield != 0) continue;
        workspace.CheckCancelled();
        std::this_thread::yield();
      }
    }
  }
}

}  // namespace graphd::kernels
