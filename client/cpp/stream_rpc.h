#pragma once

#include <memory>

#include "client/cpp/connection.h"

namespace graphd::client {

// One Stream RPC, which makes progress only while a thread calls Next. For one thread at a time.
class StreamRpc {
 public:
  enum class Event { kNone, kWritten, kReplies, kEnded };

  explicit StreamRpc(Connection& connection);
  ~StreamRpc();

  bool can_write() const { return !writing_ && !finishing_; }
  // The request is serialised before this returns.
  void Write(const v1::StreamRequest& request);

  // Gives kNone only if `wait` is not set. Nothing follows kEnded.
  Event Next(bool wait);
  // After kReplies.
  v1::StreamResponse& replies() { return replies_; }
  // After kEnded.
  [[noreturn]] void ThrowEnding();

 private:
  enum Tag : intptr_t { kWrite = 1, kRead, kFinish };

  Connection& connection_;
  grpc::CompletionQueue queue_;
  CallContext context_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::StreamRequest, v1::StreamResponse>> stream_;
  v1::StreamResponse replies_;
  grpc::Status status_;
  bool writing_ = true;  // Starting counts as a write.
  bool reading_ = false;
  bool finishing_ = false;
  bool ended_ = false;
};

}  // namespace graphd::client
