#include "server/cluster/exchange.h"

#include <absl/cleanup/cleanup.h>

#include "proto/wire/failure.h"
#include "server/cluster/chunks.h"

namespace graphd::server::cluster {

Tensor Exchange::Get(const pb::Reference& tensor) {
  const auto stream = stub().AsyncGet(&context_, tensor, &queue_, this);
  const auto read = [&](pb::Chunk& chunk) {
    stream->Read(&chunk, this);
    return Await();
  };
  const auto finish = [&] {
    stream->Finish(&status_, this);
    Conclude();
  };
  pb::Chunk first;
  if (!Await() || !read(first)) {
    finish();
    Fail(kConnectionFailed, "it sent no tensor");
  }
  return Assemble(first, workspace_.account(), [&](pb::Chunk& next) {
    if (read(next)) return true;
    finish();
    return false;
  });
}

bool Exchange::Await() {
  void* tag = nullptr;
  bool ok = false;
  absl::Cleanup give_up = [&] {
    context_.TryCancel();
    queue_.Next(&tag, &ok);
  };
  const Clock::time_point since = Clock::now();
  const gpr_timespec poll = gpr_time_from_millis(Cancellation::kPollInterval.count(), GPR_TIMESPAN);
  workspace_.CheckCancelled();
  while (queue_.AsyncNext(&tag, &ok, gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), poll)) !=
         grpc::CompletionQueue::GOT_EVENT) {
    workspace_.CheckCancelled();
    watch_(since);
  }
  std::move(give_up).Cancel();
  return ok;
}

void Exchange::Conclude() {
  Await();
  if (status_.ok()) return;
  const auto& trailers = context_.GetServerTrailingMetadata();
  const auto trailer = [&](const char* key) {
    const auto found = trailers.find(key);
    return found != trailers.end() ? std::string(found->second.data(), found->second.size()) : "";
  };
  const std::string reason = trailer(wire::kReasonKey);
  // This side has not cancelled, so a worker that says so is stopping.
  Require(!reason.empty() && reason != kCancelled.name, kConnectionFailed, "{}",
          status_.error_message());
  throw Error({reason, static_cast<Code>(status_.error_code())}, status_.error_message(),
              trailer(wire::kNodeKey));
}

}  // namespace graphd::server::cluster
