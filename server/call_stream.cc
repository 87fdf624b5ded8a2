#include <algorithm>

#include "proto/wire/failure.h"
#include "server/handlers.h"
#include "server/streams.h"

namespace graphd::server {
namespace {

using Clock = Cancellation::Clock;
using Reply = v1::StreamResponse::Reply;

constexpr std::chrono::milliseconds kLongestTimeout = std::chrono::years(1);

// Gathers the replies to a burst of quick calls, since a message costs more than such a call.
class ReplyBatch {
 public:
  explicit ReplyBatch(Writer<v1::StreamResponse> write) : write_(write) {}

  void Add(Reply& reply) {
    // A large reply goes alone, and so keeps within the size that its call asked for.
    const size_t bytes = reply.ByteSizeLong();
    if (bytes_ + bytes > kMaxBytes) Flush();
    if (bytes_ == 0) oldest_ = Clock::now();
    bytes_ += bytes;
    batch_.add_replies()->Swap(&reply);
    if (Clock::now() - oldest_ > kLongestWait) Flush();
  }

  void Flush() {
    if (batch_.replies().empty()) return;
    write_(batch_);
    batch_.Clear();
    bytes_ = 0;
  }

 private:
  static constexpr size_t kMaxBytes = 64 << 10;
  static constexpr std::chrono::milliseconds kLongestWait{1};

  const Writer<v1::StreamResponse> write_;
  v1::StreamResponse batch_;
  size_t bytes_ = 0;
  Clock::time_point oldest_;
};

Clock::time_point DeadlineOf(const v1::StreamRequest::Call& call) {
  const std::chrono::milliseconds timeout(call.timeout_ms());
  Require(timeout.count() >= 0, kBadRequest, "timeout_ms is negative: {}", timeout.count());
  return timeout.count() == 0 ? Cancellation::kNoDeadline
                              : Clock::now() + std::min(timeout, kLongestTimeout);
}

}  // namespace

void ServeCalls(Master& master, const Caller& stream_caller, Reader<v1::StreamRequest> read,
                Writer<v1::StreamResponse> write) {
  ReplyBatch replies(write);
  // Only a call that is taking long asks this, and earlier replies should not wait for it.
  Caller caller{.gone = [&] {
    replies.Flush();
    return stream_caller.gone();
  }};
  // Calls too short to ask that themselves still stop when the stream does.
  Cancellation stream(stream_caller.deadline, stream_caller.gone);

  for (v1::StreamRequest request; read(request); replies.Flush()) {
    for (const v1::StreamRequest::Call& call : request.calls()) {
      stream.Check();
      Reply reply;
      try {
        caller.deadline = std::min(stream_caller.deadline, DeadlineOf(call));
        if (call.has_run()) {
          Handle(master, caller, call.run(), *reply.mutable_run());
        } else {
          Require(call.has_partial_run(), kBadRequest, "the call has no run or partial_run");
          Handle(master, caller, call.partial_run(), *reply.mutable_partial_run());
        }
      } catch (const std::exception&) {
        *reply.mutable_failure() = wire::Encode(Error::Current());
      }
      replies.Add(reply);
    }
  }
}

}  // namespace graphd::server
