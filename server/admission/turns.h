#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <vector>

namespace graphd::server {

// Shares the processor among long calls: a few run and the rest sleep. Turns go round the tenants,
// then round a tenant's connections, and then round a connection's calls, so a client gains nothing
// by making many. Safe across threads.
class Turns {
 public:
  // A tenant or a connection.
  class Party {
    friend Turns;
    uint64_t last_turn_ = 0;
  };

  // One call's place, for as long as it takes turns. For one thread at a time.
  class Taker {
   public:
    Taker(Turns& turns, Party& tenant, Party& connection);
    Taker(const Taker&) = delete;
    ~Taker();

    // Whether the call may go on. Waits for that, but not for long: the call may have to stop.
    bool Wait();

   private:
    friend Turns;
    using Clock = std::chrono::steady_clock;

    Turns& turns_;
    Party& tenant_;
    Party& connection_;
    // The rest is under the lock.
    uint64_t last_turn_ = 0;
    bool waiting_ = false;
    Clock::time_point turn_ends_;
    std::condition_variable granted_;
  };

  // How many run at a time.
  explicit Turns(int count) : count_(count) {}

 private:
  void GrantFreeTurns();  // Needs mutex_.

  const size_t count_;
  std::mutex mutex_;
  std::vector<Taker*> running_;
  std::vector<Taker*> waiting_;
  uint64_t turns_ = 0;
};

}  // namespace graphd::server
