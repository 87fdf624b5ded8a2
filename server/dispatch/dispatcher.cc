#include "server/dispatch/dispatcher.h"

#include <grpcpp/completion_queue.h>
#include <spdlog/spdlog.h>

#include <utility>

namespace graphd::server {
namespace {

constexpr std::chrono::milliseconds kLongestUnpolled{1};
constexpr std::chrono::milliseconds kOverlapMemory{20};
constexpr std::chrono::seconds kLongestRest{10};
constexpr int kPollersWhileOverlapping = 4;
// Among many busy threads a new poller waits milliseconds for a core. One after the other, they
// would take seconds to get through a flood of calls, and to those of other clients behind it.
constexpr int kBusyCallsPerPoller = 32;

// Waits for events on one thread. A client on this machine that calls in a loop is back sooner
// than a sleeping core wakes, so while that goes on, the thread stays awake for it.
class EventWaiter {
 public:
  explicit EventWaiter(grpc::CompletionQueue& queue) : queue_(queue) {}

  bool Next(void*& tag, bool& ok) {
    const auto start = std::chrono::steady_clock::now();
    const auto waited = [&] { return std::chrono::steady_clock::now() - start; };
    while (brisk_ && waited() < kLongestSpin) {
      const auto status = queue_.AsyncNext(&tag, &ok, gpr_inf_past(GPR_CLOCK_MONOTONIC));
      if (status != grpc::CompletionQueue::TIMEOUT)
        return status == grpc::CompletionQueue::GOT_EVENT;
      std::this_thread::yield();
    }
    const bool got_event = queue_.Next(&tag, &ok);
    if (const auto wait = waited(); wait > kShortestSleep) brisk_ = wait < kLongestSpin;
    return got_event;
  }

 private:
  static constexpr std::chrono::microseconds kShortestSleep{5};
  static constexpr std::chrono::microseconds kLongestSpin{80};

  grpc::CompletionQueue& queue_;
  bool brisk_ = false;
};

}  // namespace

Dispatcher::Ticket::Ticket(Dispatcher& dispatcher) : dispatcher_(dispatcher) {
  const std::lock_guard lock(dispatcher_.mutex_);
  ++dispatcher_.tickets_;
}

Dispatcher::Ticket::~Ticket() {
  const std::lock_guard lock(dispatcher_.mutex_);
  if (--dispatcher_.tickets_ == 0) dispatcher_.changed_.notify_all();
}

Dispatcher::Dispatcher(std::unique_ptr<grpc::ServerCompletionQueue> queue, int most_threads)
    : queue_(std::move(queue)), most_threads_(most_threads), watcher_([this] { Watch(); }) {}

void Dispatcher::Stop() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return tickets_ == 0; });
  stopping_ = true;
  queue_->Shutdown();
  wanted_.notify_all();
  changed_.notify_all();
  changed_.wait(lock, [&] { return threads_ == 0; });
  lock.unlock();
  watcher_.join();
}

void Dispatcher::Work(absl::FunctionRef<void()> compute, absl::FunctionRef<void()> reply) {
  std::unique_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (computing_++ > 0) overlapping_until_ = now + kOverlapMemory;
  if (--polling_ == 0 && now < overlapping_until_) AddPoller();
  for (int i = 0; i < 2 && polling_ < computing_ / kBusyCallsPerPoller; ++i) AddPoller();
  worked_lately_ = true;
  if (!std::exchange(watching_, true)) changed_.notify_all();
  lock.unlock();
  compute();
  --computing_;
  reply();
  lock.lock();
  ++polling_;
}

void Dispatcher::EnsurePolling() {
  const std::lock_guard lock(mutex_);
  if (polling_ == 0) AddPoller();
}

void Dispatcher::Poll() {
  void* tag = nullptr;
  bool ok = false;
  bool polls = true;
  for (EventWaiter waiter(*queue_); polls && waiter.Next(tag, ok);) {
    (*static_cast<Event*>(tag))(ok);
    polls = RestIfSpare();
  }
  const std::lock_guard lock(mutex_);
  --threads_;
  changed_.notify_all();
}

bool Dispatcher::RestIfSpare() {
  std::unique_lock lock(mutex_);
  if (polling_ == 1) return true;
  if (polling_ <= kPollersWhileOverlapping && Clock::now() < overlapping_until_) return true;
  --polling_;
  ++resting_;
  wanted_.wait_for(lock, kLongestRest, [&] { return called_back_ > 0 || stopping_; });
  const bool wanted = called_back_ > 0;
  --(wanted ? called_back_ : resting_);
  return wanted;
}

void Dispatcher::AddPoller() {
  if (resting_ > 0) {
    --resting_;
    ++called_back_;
    wanted_.notify_one();
  } else {
    if (threads_ == most_threads_) return;
    try {
      std::thread([this] { Poll(); }).detach();
    } catch (const std::system_error& error) {
      // Calls wait for a thread to come free, or for the watcher's next try.
      return spdlog::debug("cannot start a thread: {}", error.what());
    }
    ++threads_;
  }
  ++polling_;
}

// Ticks only while there is work, so an idle daemon does nothing.
void Dispatcher::Watch() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    changed_.wait(lock, [&] { return watching_ || stopping_; });
    if (changed_.wait_for(lock, kLongestUnpolled, [&] { return stopping_; })) return;
    if (polling_ == 0) AddPoller();
    watching_ = std::exchange(worked_lately_, false) || polling_ == 0;
  }
}

}  // namespace graphd::server
