#pragma once

#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// Lets cancellation into a loop that runs on one thread and may be long.
class Pacer {
 public:
  explicit Pacer(const Workspace& workspace) : workspace_(workspace) {}

  // A step is the work on one element.
  void Step(int64_t steps = 1) {
    if ((left_ -= steps) < 0) [[unlikely]] {
      left_ = kStepsBetweenChecks;
      workspace_.CheckCancelled();
    }
  }

  // For an algorithm of the standard library: `function`, with a step at each call.
  template <class Function>
  auto Paced(Function function) {
    return [this, function](const auto&... arguments) {
      Step();
      return function(arguments...);
    };
  }

 private:
  static constexpr int64_t kStepsBetweenChecks = 1 << 14;

  const Workspace& workspace_;
  int64_t left_ = kStepsBetweenChecks;
};

// Calls `body(begin, end)` on stretches of [0, count), in order and on this thread. It suits a loop
// too tight for a step of its own.
template <class Body>
void ForEachStretch(int64_t count, const Workspace& workspace, Body body) {
  constexpr int64_t kLength = 1 << 16;
  for (int64_t begin = 0; begin < count; begin += kLength) {
    if (begin > 0) workspace.CheckCancelled();
    body(begin, begin + kLength < count ? begin + kLength : count);
  }
}

}  // namespace graphd::kernels
