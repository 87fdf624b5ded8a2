#pragma once

#include <chrono>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "server/state/state_dir.h"

namespace graphd::server::state {

// Saves the sessions that have changed, once in each interval, for as long as it lives.
class PeriodicSaver {
 public:
  PeriodicSaver(runtime::Master& master, StateDir& state, std::chrono::duration<double> interval);

 private:
  void SaveChanged(const std::stop_token& stop);
  // False if the session was not quiet by the deadline.
  bool TryToSave(const StateDir::Summary& summary, Cancellation::Clock::time_point deadline,
                 const std::stop_token& stop);

  runtime::Master& master_;
  StateDir& state_;
  std::mutex mutex_;
  // A session that is in a long step waits on a thread of its own, and holds up no other.
  std::map<std::string, std::future<bool>> waiting_;
  std::jthread thread_;
};

}  // namespace graphd::server::state
