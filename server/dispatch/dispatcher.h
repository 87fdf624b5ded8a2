#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

namespace grpc {
class ServerCompletionQueue;
}

namespace graphd::server {

// The threads behind a completion queue. The thread that reads a request also runs it and writes
// the reply, since a hand-off costs more than most calls. While calls come one at a time, nobody
// polls meanwhile, unless a call lasts a millisecond. Once calls overlap, somebody always does.
class Dispatcher {
 public:
  // Every tag on the queue points to one of these.
  using Event = std::function<void(bool ok)>;

  Dispatcher(std::unique_ptr<grpc::ServerCompletionQueue> queue, int most_threads);
  // Call it once the server has been shut down, and before it is destroyed. Waits for its calls.
  void Stop();

  grpc::ServerCompletionQueue* queue() const { return queue_.get(); }

  // Runs what may take long, from within an event; neither part throws. A client's next call often
  // comes before `reply` returns, which is no sign that calls overlap.
  void Work(absl::FunctionRef<void()> compute, absl::FunctionRef<void()> reply);
  // Call it once the server has started, and before work waits for another event.
  void EnsurePolling();

  // Held by whatever may still put an event on the queue.
  class Ticket {
   public:
    explicit Ticket(Dispatcher& dispatcher);
    Ticket(const Ticket&) = delete;
    ~Ticket();

   private:
    Dispatcher& dispatcher_;
  };

 private:
  using Clock = std::chrono::steady_clock;

  void Poll();
  // False if the thread should end.
  bool RestIfSpare();
  void AddPoller();  // Needs mutex_.
  void Watch();

  const std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  const int most_threads_;
  std::mutex mutex_;
  std::condition_variable wanted_;
  std::condition_variable changed_;
  int threads_ = 0;
  int polling_ = 0;
  std::atomic<int> computing_ = 0;
  int resting_ = 0;
  int called_back_ = 0;  // Resting threads that are to poll again, and count as polling.
  int tickets_ = 0;
  Clock::time_point overlapping_until_;
  bool worked_lately_ = false;
  bool watching_ = false;
  bool stopping_ = false;
  std::thread watcher_;
};

}  // namespace graphd::server
