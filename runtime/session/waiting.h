#pragma once

#include <condition_variable>
#include <mutex>

#include "runtime/core/cancellation.h"

// Waits that a cancellation ends.
namespace graphd::runtime {

// One turn of a loop that waits for a condition. If it fails, `lock` is not held.
inline void WaitBriefly(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                        Cancellation& cancellation) {
  changed.wait_for(lock, Cancellation::kPollInterval);
  lock.unlock();
  cancellation.Check();
  lock.lock();
}

inline std::unique_lock<std::timed_mutex> Lock(std::timed_mutex& mutex,
                                               Cancellation& cancellation) {
  std::unique_lock lock(mutex, std::try_to_lock);
  // ThreadSanitizer does not see a wait on the steady clock.
  while (!lock &&
         !lock.try_lock_until(std::chrono::system_clock::now() + Cancellation::kPollInterval)) {
    cancellation.Check();
  }
  return lock;
}

}  // namespace graphd::runtime
