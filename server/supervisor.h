#pragma once

#include <cstdint>
#include <string_view>

namespace graphd::server {

// What a handler asks of, and tells, whoever admitted its call. Only on the call's own thread.
class Supervisor {
 public:
  // Whether long work may go on. Waits for that, but returns in time for the work to be stopped.
  virtual bool WaitForTurn() = 0;
  // Counts a reply until the client has taken it. Fails with kLimitExceeded.
  virtual void HoldReply(int64_t bytes) = 0;
  // The work that follows is in the session with this label.
  virtual void OnSession(std::string_view label) = 0;
  // One of a stream's calls has its answer.
  virtual void OnAnswer(std::string_view rpc, int status_code) = 0;

 protected:
  ~Supervisor() = default;
};

}  // namespace graphd::server
