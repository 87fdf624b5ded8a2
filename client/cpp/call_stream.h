#pragma once

#include <absl/functional/function_ref.h>

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "client/cpp/stream_rpc.h"
#include "client/cpp/streamed_call.h"

namespace graphd::client {

// Calls in order, on a Stream RPC; if that breaks, the unanswered go again on the next. The thread
// that waits for a reply reads it, so a lone call pays for no hand-off. Calls that come while
// others are under way are gathered into one message, and a background thread sees to it that none
// lingers. Safe across threads.
class CallStream {
 public:
  explicit CallStream(std::shared_ptr<SessionCore> session);
  ~CallStream();

  void Send(std::shared_ptr<StreamedCall> call);
  // The release follows all calls that have been sent.
  void QueueRelease(std::string handle);

  void Await(const StreamedCall& call);
  // Returns the first failure since the last time that has not been reported, if there is one.
  std::shared_ptr<StreamedCall::Failure> AwaitAll();

 private:
  // All of these need mutex_.
  // Sends a message of the unsent calls, if the RPC can take one.
  void WriteSome();
  void PumpUntil(absl::FunctionRef<bool()> done);
  // Handles one event. False if there was none and `wait` is not set.
  bool Pump(bool wait);
  void OnReplies();
  void OnBreak(const NoAnswer& failure);
  void FailAll(const Error& error);
  void Complete(const std::optional<Error>& error);
  std::vector<std::string> TakeReleases();

  void Tend(const std::stop_token& stop);

  const std::shared_ptr<SessionCore> session_;
  std::mutex mutex_;
  std::optional<StreamRpc> rpc_;
  Patience patience_;
  std::deque<std::shared_ptr<StreamedCall>> unanswered_;
  size_t sent_ = 0;  // Of those, on this RPC.
  // The most of those. After a break it grows from 1: a connection that keeps breaking might never
  // carry the whole backlog.
  size_t window_;
  size_t unsent_bytes_ = 0;
  v1::StreamRequest outgoing_;  // Borrows its calls, for a moment.
  std::deque<std::shared_ptr<StreamedCall::Failure>> failures_;
  std::shared_ptr<StreamedCall::Failure> last_rollback_;

  // Apart from mutex_, since a handle may be dropped while that is held, or waited for.
  std::mutex chores_mutex_;
  std::condition_variable_any has_chores_;
  std::vector<std::string> releases_;
  bool active_ = false;
  std::jthread tender_;
};

}  // namespace graphd::client
