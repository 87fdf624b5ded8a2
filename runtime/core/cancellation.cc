#include "runtime/core/cancellation.h"

#include <ctime>
#include <utility>

#include "runtime/core/error.h"

namespace graphd {
namespace {

// The steady clock as of the last timer tick: a few milliseconds late, at a fifth of the cost.
Cancellation::Clock::time_point CoarseNow() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return Cancellation::Clock::time_point(std::chrono::seconds(now.tv_sec) +
                                         std::chrono::nanoseconds(now.tv_nsec));
}

}  // namespace

Cancellation::Cancellation(Clock::time_point deadline, std::function<bool()> abandoned)
    : deadline_(deadline),
      abandoned_(std::move(abandoned)),
      next_poll_(CoarseNow() + kPollInterval) {}

void Cancellation::Check() {
  const Clock::time_point now = CoarseNow();
  Require(now < deadline_, kDeadlineExceeded, "the deadline passed");
  if (abandoned_ && std::this_thread::get_id() == owner_ && now >= next_poll_) {
    next_poll_ = now + kPollInterval;
    if (abandoned_()) Cancel();
  }
  Require(!cancelled_.load(std::memory_order_relaxed), kCancelled, "the call was cancelled");
}

}  // namespace graphd
