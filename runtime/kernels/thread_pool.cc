#include "runtime/kernels/thread_pool.h"

#include <hwy/cache_control.h>

#include <chrono>
#include <exception>

namespace graphd::kernels {
namespace {

constexpr std::chrono::microseconds kSpinTime{200};

// Yields now and then, because the core may be wanted by the very thread that we wait for.
template <class Condition>
bool SpinBriefly(Condition done) {
  for (int turn = 0; turn < 64; ++turn) {
    if (done()) return true;
    hwy::Pause();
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

}  // namespace

struct ThreadPool::Loop {
  const int64_t count;
  const absl::FunctionRef<void(int64_t)> task;
  std::atomic<int64_t> next = 0;
  std::atomic<int> helpers = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;

  void Work() {
    try {
      for (int64_t i = next++; i < count; i = next++) task(i);
    } catch (...) {
      next = count;
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }
};

ThreadPool::ThreadPool(int threads) {
  for (int i = 1; i < threads; ++i) helpers_.emplace_back([this] { Help(); });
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
  Loop loop{count, task};
  int sleepers = 0;
  {
    const auto lock = LockAwake(mutex_);
    loops_.push_back(&loop);
    ++loops_started_;
    sleepers = sleepers_;
  }
  for (int i = 0; i < sleepers && i < count - 1; ++i) wake_.notify_one();
  loop.Work();
  {
    const auto lock = LockAwake(mutex_);
    std::erase(loops_, &loop);
  }
  while (!SpinBriefly([&] { return loop.helpers == 0; })) {
  }
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void ThreadPool::Help() {
  uint64_t seen = 0;
  while (AwaitLoopAfter(seen)) {
    seen = loops_started_;
    while (Loop* loop = Join()) {
      loop->Work();
      --loop->helpers;
    }
  }
}

ThreadPool::Loop* ThreadPool::Join() {
  const auto lock = LockAwake(mutex_);
  for (Loop* loop : loops_) {
    if (loop->next < loop->count) {
      ++loop->helpers;
      return loop;
    }
  }
  return nullptr;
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
