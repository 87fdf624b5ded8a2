#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace graphd::kernels {

// Fork and join for loops of a few microseconds and up. The caller always works too, so a busy
// pool delays nobody. Helpers spin briefly after a loop, since a model's next one is about to come
// and waking a thread costs more than many loops take; then they sleep.
class ThreadPool {
 public:
  // `threads` counts the caller.
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int threads() const { return static_cast<int>(helpers_.size()) + 1; }

  // Calls `task(i)` for every i in [0, count) and returns when all are done. After an exception
  // no further task starts, and the exception is thrown here. Safe from many threads at once.
  void Run(int64_t count, absl::FunctionRef<void(int64_t)> task);

 private:
  struct Loop;

  void Help(int thread);
  Loop* Join();
  bool AwaitLoopAfter(uint64_t seen);

  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Loop*> loops_;
  std::atomic<uint64_t> loops_started_ = 0;
  int sleepers_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> helpers_;
};

}  // namespace graphd::kernels
