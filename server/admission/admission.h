#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "server/admission/quotas.h"

namespace graphd::server {

class Access;
class CallMetrics;
class NodeProfile;
class OpenCall;

struct CallLimits {
  // A connection's share of the bytes holds the largest request and the largest reply.
  Amounts daemon = {65'536, 4'096, int64_t{16} << 30};
  // 0 is the daemon's limit, or half of it where there are credentials.
  Amounts tenant = {};
  // How long a call may wait for its client to take or send the next message of a transfer.
  int stall_seconds = 600;
};

// What all calls of a daemon pass through, each as an OpenCall. Safe across threads.
class Admission {
 public:
  using Clock = std::chrono::steady_clock;

  struct Options {
    CallLimits limits;
    int cores = 1;
    // Only the daemon's owner can connect.
    bool private_socket = false;
    // Each may be null.
    const Access* access = nullptr;
    CallMetrics* metrics = nullptr;
    NodeProfile* profile = nullptr;
  };

  enum class Activity { kIdle, kRunning, kAwaitingTurn, kAwaitingClient };
  struct Work {
    std::string_view rpc;
    std::string tenant;
    std::string session;  // Its label, if there is a profile.
    Activity activity;
    Clock::duration age;
  };

  explicit Admission(const Options& options);
  ~Admission();

  // Ends the open calls whose credentials are no longer taken, and returns how many.
  int EndRevokedCalls();

  // The calls that are not idle, oldest first.
  std::vector<Work> ListWork() const;
  Amounts held() const;
  CallMetrics* metrics() const { return options_.metrics; }

 private:
  friend OpenCall;

  void EndStalledCalls();

  const Options options_;
  Turns turns_;
  mutable std::mutex mutex_;
  Quotas quotas_;
  std::list<OpenCall*> calls_;
  std::condition_variable changed_;
  bool watching_ = false;
  bool stopping_ = false;
  std::thread watcher_;
};

}  // namespace graphd::server
