#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "client/cpp/session_core.h"

namespace graphd::client {

class CallStream;

// A call on a stream, and once it is done its outcome.
struct StreamedCall {
  // Shared by a failed call and those that failed for lack of its handles, or in the same crash.
  struct Failure {
    // What to throw to the user.
    Error Report(SessionCore& session);

    Error error;
    int64_t epoch;
    std::atomic<bool> reported = false;
  };

  // Returns once the call is done, and throws its error if it failed.
  void Await();
  // Of a handle that the call has made.
  const v1::Handle& DescriptionOf(const std::string& handle) const;

  std::shared_ptr<SessionCore> session;
  std::weak_ptr<CallStream> stream;
  // Until the call is done: what it takes to repeat it, handles that must outlive it, and the calls
  // that make its feeds.
  std::unique_ptr<v1::StreamRequest::Call> message = std::make_unique<v1::StreamRequest::Call>();
  size_t bytes = 0;
  Ticket ticket;
  std::vector<Handle> held;
  std::vector<std::shared_ptr<StreamedCall>> makers_of_feeds;

  std::atomic<bool> done = false;
  v1::RunResponse response;
  std::shared_ptr<Failure> failure;
};

}  // namespace graphd::client
