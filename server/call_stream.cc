#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "proto/wire/failure.h"
#include "server/handlers.h"
#include "server/streams.h"

namespace graphd::server {
namespace {

using Clock = Cancellation::Clock;
using Reply = v1::StreamResponse::Reply;

constexpr std::chrono::milliseconds kLongestTimeout = std::chrono::years(1);
constexpr size_t kBytesPerMessage = 64 << 10;

Clock::time_point DeadlineOf(const v1::StreamRequest::Call& call) {
  const std::chrono::milliseconds timeout(call.timeout_ms());
  Require(timeout.count() >= 0, kBadRequest, "timeout_ms is negative: {}", timeout.count());
  return timeout.count() == 0 ? Cancellation::kNoDeadline
                              : Clock::now() + std::min(timeout, kLongestTimeout);
}

Reply Answer(Master& master, Caller caller, const v1::StreamRequest::Call& call) {
  Reply reply;
  try {
    caller.deadline = std::min(caller.deadline, DeadlineOf(call));
    if (call.has_run()) {
      Handle(master, caller, call.run(), *reply.mutable_run());
    } else {
      Require(call.has_partial_run(), kBadRequest, "the call has no run or partial_run");
      Handle(master, caller, call.partial_run(), *reply.mutable_partial_run());
    }
  } catch (const std::exception&) {
    const Error error = Error::Current();
    if (error.Is(runtime::kStopping)) throw;
    *reply.mutable_failure() = wire::Encode(error);
  }
  return reply;
}

// Replaces a reply for which there is no room.
void Report(Supervisor& supervisor, const v1::StreamRequest::Call& call, Reply& reply) {
  try {
    supervisor.HoldReply(reply.GetCachedSize());
  } catch (const Error& error) {
    *reply.mutable_failure() = wire::Encode(error);
  }
  supervisor.OnAnswer(call.has_partial_run() ? "PartialRun" : "Run", reply.failure().code());
}

}  // namespace

void ServeCalls(Master& master, const Caller& stream_caller, const v1::StreamRequest& request,
                v1::StreamResponse& replies, absl::FunctionRef<void(bool wait)> send) {
  // This is asked every few milliseconds, which is as long as a reply should wait for company.
  // It is asked from within running work, which may hold locks and must not wait for the client.
  Caller caller = stream_caller;
  caller.gone = [&] {
    send(/*wait=*/false);
    return stream_caller.gone();
  };
  Cancellation between_calls(caller.deadline, [&] { return caller.ShouldStop(caller.gone); });
  size_t bytes = 0;
  for (const v1::StreamRequest::Call& call : request.calls()) {
    between_calls.Check();
    // A daemon that stops ends the stream, after the replies that it has.
    absl::Cleanup flush = [&] { send(/*wait=*/true); };
    Reply reply = Answer(master, caller, call);
    std::move(flush).Cancel();
    // A large reply goes alone, and so keeps within the size that its call asked for.
    if ((bytes += reply.ByteSizeLong()) > kBytesPerMessage) {
      send(/*wait=*/true);
      bytes = reply.GetCachedSize();
    }
    if (caller.supervisor != nullptr) Report(*caller.supervisor, call, reply);
    replies.add_replies()->Swap(&reply);
  }
}

}  // namespace graphd::server
