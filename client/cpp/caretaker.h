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

// Renews a session's lease, sends the releases that no call has taken along, and stops the requests
// that nobody waits for any more.
// Safe across threads.
class Caretaker {
 public:
  // A `lease` of zero is none.
  Caretaker(Connection& connection, std::string session_id, std::chrono::milliseconds lease);

  void QueueRelease(std::string handle);
  // For a call to carry. If it fails, queue them again: releasing twice does no harm.
  std::vector<std::string> TakeReleases();
  // For a large tensor. If this fails, the release is queued.
  void ReleaseNow(std::string handle);
  // Goes at once. Queue a pipeline's last request first, or it may start as the others stop.
  void QueueCancellation(std::string request_id);
  // Sends what is queued.
  void Flush(const Limits& limits = {});
  // After this, nothing goes by itself.
  void Stop();

 private:
  void SendCancellations(const Limits& limits);
  void Work(const std::stop_token& stop);

  Connection& connection_;
  const std::string session_id_;
  const std::chrono::milliseconds renewal_interval_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::vector<std::string> releases_;
  std::vector<std::string> cancellations_;
  bool idle_ = false;
  std::jthread thread_;
};

}  // namespace graphd::client
