#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

// A product of a few rows with large weights takes as long as reading the weights does. So runs
// that go through the same weights travel together: at each product a run waits for those close
// behind it, and the last to arrive multiplies the rows of all. Everything else each does on its
// own thread, so that its failure, cancellation or slowness stays its own.
namespace graphd::kernels {

// The runs that are under way. One serves a tenant.
class Batcher {
  friend class Companions;

  // Clients that were served together tend to call again at once.
  struct Regulars {
    const Buffer* first_weights = nullptr;
    int64_t absent = 0;
    std::chrono::steady_clock::duration grace;  // From one's return to the next's.
    std::chrono::steady_clock::time_point expected_until;
  };

  std::mutex mutex_;
  Regulars regulars_;
  std::vector<Companions*> runs_;
};

// One run's place among them.
class Companions {
 public:
  // The weights of each of a run's products, in order; null where there are none to share, but
  // not everywhere.
  using Route = std::vector<const Buffer*>;
  // Computes a product alone, into a dense c.
  using Kernel = void (*)(const Tensor& a, const Tensor& b, Tensor& c, const Workspace&);

  Companions(Batcher& batcher, Route route);
  Companions(const Companions&) = delete;
  ~Companions();

  // Says which product of the route comes next. Returns this if it may be shared, or else null.
  Companions* Approach(int stop);
  const Buffer* weights() const { return route_[approaching_]; }

  // c = a b, where b is a single matrix that views weights(). False, with nothing done, if the run
  // is to multiply alone.
  bool Multiply(const Tensor& a, const Tensor& b, Tensor& c, Kernel kernel,
                const Workspace& workspace);

  // How many products it has shared.
  int64_t shared() const { return shared_; }

 private:
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;
  enum class State { kTravelling, kWaiting, kBeingServed, kGone };

  // These need the lock.
  void WaitForThoseBehind(Lock& lock, const Workspace& workspace);
  void WaitOrLeave(Lock& lock, Clock::duration time, const Workspace& workspace);
  Clock::duration TimeToWait();
  bool WaitsBeside(const Companions& other) const;
  void Serve(Lock& lock, DType result_type, const Workspace& workspace);
  void Leave();
  void WakeWaiters(int first_stop, int end_stop);

  Batcher& batcher_;
  const Route route_;
  const int first_stop_;
  const Clock::time_point began_ = Clock::now();
  int approaching_ = 0;
  bool had_company_ = false;  // At its latest product.
  bool serving_ = false;
  int64_t shared_ = 0;

  // The rest is under the batcher's lock.
  State state_ = State::kTravelling;
  int next_stop_ = 0;  // The first at which it has not arrived.
  Clock::time_point last_seen_ = began_;
  Tensor rows_;
  Tensor matrix_;
  Kernel kernel_ = nullptr;
  const Companions* server_ = nullptr;
  size_t place_ = 0;  // Among those that it serves.
  Tensor result_;
  std::condition_variable changed_;
};

}  // namespace graphd::kernels
