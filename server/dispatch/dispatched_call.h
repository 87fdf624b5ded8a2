#pragma once

#include <grpcpp/server_context.h>

#include <atomic>

#include "server/dispatch/dispatcher.h"

namespace graphd::server {

// The life of a call on gRPC's asynchronous interface. Each call waits for its request, puts a
// successor in its place, is served, and deletes itself when gRPC is done with it.
class DispatchedCall {
 protected:
  explicit DispatchedCall(Dispatcher& dispatcher) : ticket_(dispatcher) {
    context_.AsyncNotifyWhenDone(&on_done_);
  }
  virtual ~DispatchedCall() = default;

  // Before the call has finished, this means that it was cancelled.
  bool done() const { return done_; }
  virtual void OnDone() {}

  const Dispatcher::Ticket ticket_;
  grpc::ServerContext context_;
  Dispatcher::Event on_finished_ = [this](bool) { Release(); };

 private:
  void Release() {
    if (--events_to_come_ == 0) delete this;
  }

  Dispatcher::Event on_done_ = [this](bool) {
    done_ = true;
    OnDone();
    Release();
  };
  std::atomic<bool> done_ = false;
  std::atomic<int> events_to_come_ = 2;
};

}  // namespace graphd::server
