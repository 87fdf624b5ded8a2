#pragma once

#include <atomic>
#include <memory>

namespace graphd {

// If so, all that the earlier owners did has happened, although they let go on other threads.
template <class T>
bool IsSoleOwner(const std::shared_ptr<T>& pointer) {
  if (pointer.use_count() != 1) return false;
#ifdef GRAPHD_THREAD_SANITIZER
  // It knows no fences. Changing the count orders the same.
  std::shared_ptr<T>(pointer).reset();
#else
  std::atomic_thread_fence(std::memory_order_acquire);
#endif
  return true;
}

}  // namespace graphd
