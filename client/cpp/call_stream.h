#pragma once

#include <absl/functional/function_ref.h>

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "client/cpp/session_core.h"

namespace graphd::client {

class CallStream;

// A call on a stream, and once it is done its outcome.
struct StreamedCall {
  // Returns once the call is done, and throws its error if it failed.
  void Await();
  // Of a handle that the call has made.
  const v1::Handle& DescriptionOf(const std::string& handle) const;

  std::weak_ptr<CallStream> stream;
  // Until the call is done: handles that must outlive it, and the calls that make its feeds.
  std::vector<Handle> held;
  std::vector<std::shared_ptr<StreamedCall>> makers_of_feeds;

  std::atomic<bool> done = false;
  v1::RunResponse response;
  // Shared by a failed call and those that failed for lack of its handles.
  struct Failure {
    Error error;
    std::atomic<bool> reported = false;
  };
  std::shared_ptr<Failure> failure;
};

// One Stream RPC. The thread that waits for a reply reads it, so a lone call pays for no hand-off.
// Calls that come while others are under way are gathered into one message, and a background
// thread sees to it that none lingers. Safe across threads.
class CallStream {
 public:
  explicit CallStream(std::shared_ptr<SessionCore> session);
  ~CallStream();

  void Send(v1::StreamRequest::Call& message, std::shared_ptr<StreamedCall> call);
  // The release follows all calls that have been sent.
  void QueueRelease(std::string handle);

  void Await(const StreamedCall& call);
  // Returns the first failure since the last time that has not been reported, if there is one.
  std::shared_ptr<StreamedCall::Failure> AwaitAll();

 private:
  enum Tag : intptr_t { kWrite = 1, kRead, kFinish };

  // All of these need mutex_.
  void Flush();
  void PumpUntil(absl::FunctionRef<bool()> done);
  // Handles one event. False if there was none and `wait` is not set.
  bool Pump(bool wait);
  void OnRead(bool ok);
  void OnFinish();
  void Complete(std::optional<Error> error);
  std::vector<std::string> TakeReleases();

  void Tend(const std::stop_token& stop);

  const std::shared_ptr<SessionCore> session_;
  std::mutex mutex_;
  grpc::CompletionQueue queue_;
  CallContext context_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::StreamRequest, v1::StreamResponse>> stream_;
  v1::StreamRequest unsent_;
  size_t unsent_bytes_ = 0;
  v1::StreamResponse incoming_;
  grpc::Status status_;
  bool writing_ = false;
  std::optional<Error> ended_;
  std::deque<std::shared_ptr<StreamedCall>> unanswered_;  // With the unsent, at the back.
  std::deque<std::shared_ptr<StreamedCall::Failure>> failures_;

  // Apart from mutex_, since a handle may be dropped while that is held, or waited for.
  std::mutex chores_mutex_;
  std::condition_variable_any has_chores_;
  std::vector<std::string> releases_;
  bool active_ = false;
  std::jthread tender_;
};

}  // namespace graphd::client
