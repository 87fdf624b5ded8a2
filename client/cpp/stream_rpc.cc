#include "client/cpp/stream_rpc.h"

namespace graphd::client {
namespace {

void* AsTag(intptr_t tag) { return reinterpret_cast<void*>(tag); }

}  // namespace

StreamRpc::StreamRpc(Connection& connection)
    : connection_(connection),
      stream_(connection.stub().AsyncStream(&context_, &queue_, AsTag(kWrite))) {}

StreamRpc::~StreamRpc() {
  context_.TryCancel();
  while (!ended_ || writing_) Next(true);
}

void StreamRpc::Write(const v1::StreamRequest& request) {
  writing_ = true;
  stream_->Write(request, AsTag(kWrite));
  connection_.bytes_sent += request.GetCachedSize();
}

StreamRpc::Event StreamRpc::Next(bool wait) {
  if (!finishing_ && !std::exchange(reading_, true)) stream_->Read(&replies_, AsTag(kRead));
  void* tag = nullptr;
  bool ok = false;
  const gpr_timespec deadline =
      wait ? gpr_inf_future(GPR_CLOCK_MONOTONIC) : gpr_inf_past(GPR_CLOCK_MONOTONIC);
  if (queue_.AsyncNext(&tag, &ok, deadline) != grpc::CompletionQueue::GOT_EVENT) {
    return Event::kNone;
  }
  if (tag == AsTag(kWrite)) {
    // A write that fails needs no handling, since the read then fails too.
    writing_ = false;
    return Event::kWritten;
  }
  if (tag == AsTag(kFinish)) {
    ended_ = true;
    return Event::kEnded;
  }
  reading_ = false;
  if (ok) {
    connection_.bytes_received += static_cast<int64_t>(replies_.ByteSizeLong());
    return Event::kReplies;
  }
  finishing_ = true;
  stream_->Finish(&status_, AsTag(kFinish));
  return Next(wait);
}

void StreamRpc::ThrowEnding() {
  connection_.Check(status_, context_);
  throw NoAnswer({kUnreachable, "the daemon ended the stream"});
}

}  // namespace graphd::client
