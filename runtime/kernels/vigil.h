#pragma once

#include <utility>

#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// Only a call's own thread can learn that its client has gone. While a vigil lives, the thread goes
// on asking as it waits for the pool's helpers, whose last tasks may be long.
class Vigil {
 public:
  explicit Vigil(const Workspace& workspace) : outer_(std::exchange(current_, &workspace)) {}
  Vigil(const Vigil&) = delete;
  ~Vigil() { current_ = outer_; }

  static void CheckCancelled() {
    if (current_ != nullptr) current_->CheckCancelled();
  }

 private:
  static inline thread_local const Workspace* current_ = nullptr;
  const Workspace* const outer_;
};

}  // namespace graphd::kernels
