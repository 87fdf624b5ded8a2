#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "client/cpp/connection.h"

namespace graphd::client {

// Renews a session's lease, and sends the releases that no call has taken along.
// Safe across threads.
class Caretaker {
 public:
  // A `lease` of zero is none.
  Caretaker(Connection& connection, std::string session_id, std::chrono::milliseconds lease);

  void QueueRelease(std::string handle);
  // For a call to carry. If it fails, queue them again: releasing twice does no harm.
  std::vector<std::string> TakeReleases();
  // Sends them now.
  void Flush(const Limits& limits = {});
  // After this, nothing goes by itself.
  void Stop();

 private:
  void Work(const std::stop_token& stop);

  Connection& connection_;
  const std::string session_id_;
  const std::chrono::milliseconds renewal_interval_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::vector<std::string> releases_;
  bool idle_ = false;
  std::jthread thread_;
};

}  // namespace graphd::client
