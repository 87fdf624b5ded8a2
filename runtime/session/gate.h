#pragma once

#include <absl/functional/function_ref.h>

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <utility>

#include "runtime/core/cancellation.h"

namespace graphd::runtime {

// Lets a snapshot find a moment at which no step is halfway through changing its session.
// Safe across threads.
class Gate {
 public:
  // Held by a step while it changes things. Any number may be.
  class Pass {
   public:
    Pass(Gate& gate, Cancellation& cancellation);
    Pass(const Pass&) = delete;
    ~Pass();

   private:
    Gate& gate_;
  };

  // Calls `look` at the next moment at which no pass is held, and gives out none meanwhile. For one
  // thread at a time.
  void WhenQuiet(Cancellation& cancellation, absl::FunctionRef<void()> look);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int64_t passes_ = 0;
  bool wanted_ = false;
  bool shut_ = false;
};

}  // namespace graphd::runtime
