#include "runtime/kernels/thread_pool.h"

#include <absl/container/fixed_array.h>
#include <hwy/cache_control.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <exception>

#include "runtime/kernels/read_ahead.h"
#include "runtime/kernels/vigil.h"

namespace graphd::kernels {
namespace {

constexpr std::chrono::microseconds kSpinTime{200};
constexpr size_t kMostSteeredHelpers = 3;

// Yields now and then, because the core may be wanted by the very thread that we wait for.
template <class Condition>
bool SpinBriefly(Condition done) {
  for (int turn = 0; turn < 64; ++turn) {
    if (done()) return true;
    if (!ReadAhead()) hwy::Pause();
  }
  std::this_thread::yield();
  return false;
}

// The pool's lock is held for nanoseconds, and sleeping on it would cost microseconds.
std::unique_lock<std::mutex> LockAwake(std::mutex& mutex) {
  std::unique_lock lock(mutex, std::defer_lock);
  if (!SpinBriefly([&] { return lock.try_lock(); })) lock.lock();
  return lock;
}

// Linux often wakes a thread on the core of its waker, above all in a virtual machine, and leaves
// it waiting there for milliseconds. A large pool can spare one helper, and not the system calls.
void KeepOffThisCore(std::vector<std::thread>& helpers) {
  const int core = sched_getcpu();
  cpu_set_t others;
  if (helpers.size() > kMostSteeredHelpers || core < 0 ||
      sched_getaffinity(0, sizeof others, &others) != 0 || CPU_COUNT(&others) < 2) {
    return;
  }
  CPU_CLR(core, &others);
  for (std::thread& helper : helpers) {
    pthread_setaffinity_np(helper.native_handle(), sizeof others, &others);
  }
}

}  // namespace

// Each thread starts on a stretch of its own, the same in every loop, and then helps with the
// others'. So it mostly reads what it wrote itself in the loop before, from its own cache.
struct ThreadPool::Loop {
  struct alignas(64) Stretch {
    std::atomic<int64_t> next;
    int64_t end;
  };

  Loop(int64_t count, int threads, absl::FunctionRef<void(int64_t)> task)
      : task(task), stretches(std::min<int64_t>(count, threads)) {
    int64_t begin = 0;
    int64_t left = std::ssize(stretches);
    for (Stretch& stretch : stretches) {
      stretch.next.store(begin, std::memory_order_relaxed);
      stretch.end = begin += (count - begin) / left--;
    }
  }

  // Until no task is left to start, or until `is_wanted_elsewhere`.
  template <class Condition>
  void Work(int thread, Condition is_wanted_elsewhere) {
    try {
      for (size_t turn = 0; turn < stretches.size() && open; ++turn) {
        Stretch& stretch = stretches[(thread + turn) % stretches.size()];
        for (int64_t i = stretch.next++; i < stretch.end && !failed; i = stretch.next++) {
          task(i);
          if (is_wanted_elsewhere()) return;
        }
      }
    } catch (...) {
      NoteFailure();
    }
    open = false;
  }

  void AwaitHelpers() {
    while (!SpinBriefly([&] { return helpers == 0; })) {
      try {
        if (!failed) Vigil::CheckCancelled();
      } catch (...) {
        NoteFailure();
      }
    }
  }

  void NoteFailure() {
    if (!failed.exchange(true)) failure = std::current_exception();
  }

  const absl::FunctionRef<void(int64_t)> task;
  absl::FixedArray<Stretch, 8> stretches;
  std::atomic<bool> open = true;  // Tasks may be left to start.
  std::atomic<int> helpers = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
};

ThreadPool::ThreadPool(int threads) {
  for (int i = 1; i < threads; ++i) helpers_.emplace_back([this, i] { Help(i); });
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::Run(int64_t count, absl::FunctionRef<void(int64_t)> task) {
  Loop loop(count, threads(), task);
  int sleepers = 0;
  {
    const auto lock = LockAwake(mutex_);
    loops_.push_back(&loop);
    ++loops_started_;
    sleepers = sleepers_;
  }
  if (sleepers > 0) KeepOffThisCore(helpers_);
  for (int i = 0; i < sleepers && i < count - 1; ++i) wake_.notify_one();
  loop.Work(0, [] { return false; });
  {
    const auto lock = LockAwake(mutex_);
    std::erase(loops_, &loop);
  }
  loop.AwaitHelpers();
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void ThreadPool::Help(int thread) {
  uint64_t seen = 0;
  while (AwaitLoopAfter(seen)) {
    seen = loops_started_;
    while (Loop* loop = Join()) {
      loop->Work(thread, [&] { return loops_started_.load(std::memory_order_relaxed) != seen; });
      --loop->helpers;
      seen = loops_started_;
    }
  }
}

// Helpers choose anew whenever a loop starts. They take the one with the least help, and of those
// the newest, so that a huge loop cannot keep them from all others.
ThreadPool::Loop* ThreadPool::Join() {
  const auto lock = LockAwake(mutex_);
  Loop* chosen = nullptr;
  for (Loop* loop : loops_) {
    if (loop->open && (chosen == nullptr || loop->helpers <= chosen->helpers)) chosen = loop;
  }
  if (chosen != nullptr) ++chosen->helpers;
  return chosen;
}

bool ThreadPool::AwaitLoopAfter(uint64_t seen) {
  const auto started = [&] { return loops_started_ != seen; };
  const auto give_up = std::chrono::steady_clock::now() + kSpinTime;
  while (std::chrono::steady_clock::now() < give_up) {
    if (SpinBriefly(started)) return true;
  }
  std::unique_lock lock(mutex_);
  ++sleepers_;
  wake_.wait(lock, [&] { return stopping_ || started(); });
  --sleepers_;
  return !stopping_;
}

}  // namespace graphd::kernels
