#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

namespace graphd {

// Tells work whether anyone still wants its result. Checking costs a few nanoseconds.
class Cancellation {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::time_point kNoDeadline = Clock::time_point::max();
  static constexpr std::chrono::milliseconds kPollInterval{5};

  // `abandoned` says whether the caller has gone. Asking may be costly, so it is asked every few
  // milliseconds at most, and only on the thread that made this object.
  explicit Cancellation(Clock::time_point deadline = kNoDeadline,
                        std::function<bool()> abandoned = nullptr);

  // Safe from any thread.
  void Cancel() { cancelled_.store(true, std::memory_order_relaxed); }

  // Fails with kCancelled or kDeadlineExceeded once the work should stop. Safe from any thread.
  void Check();

 private:
  const Clock::time_point deadline_;
  const std::function<bool()> abandoned_;
  const std::thread::id owner_ = std::this_thread::get_id();
  Clock::time_point next_poll_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace graphd
