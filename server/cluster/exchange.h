#pragma once

#include <chrono>
#include <functional>

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"
#include "server/cluster/dialer.h"

namespace graphd::server::cluster {

using Clock = std::chrono::steady_clock;

// A worker that is silent for this long fails the calls that need it.
inline constexpr std::chrono::seconds kPatience{8};

inline constexpr Reason kUnknownLease{"UNKNOWN_LEASE", Code::kNotFound};
// The connection failed, and the call may or may not have run.
inline constexpr Reason kConnectionFailed{"CONNECTION_FAILED", Code::kUnavailable};

// One RPC to a worker, whose operations wait in a way that can be given up.
class Exchange {
 public:
  // Asked while it waits, with the time at which it began to. It may throw.
  using Watch = std::function<void(Clock::time_point since)>;

  Exchange(Stub stub, const kernels::Workspace& workspace, Watch watch)
      : stub_(std::move(stub)), workspace_(workspace), watch_(std::move(watch)) {}

  template <class Request, class Response>
  Response Call(std::unique_ptr<grpc::ClientAsyncResponseReader<Response>> (pb::Worker::Stub::*rpc)(
                    grpc::ClientContext*, const Request&, grpc::CompletionQueue*),
                const Request& request) {
    Response response;
    const auto call = (stub().*rpc)(&context_, request, &queue_);
    call->Finish(&response, &status_, this);
    Conclude();
    return response;
  }

  // `send` calls its argument with each message.
  template <class Request, class Response>
  void Send(std::unique_ptr<grpc::ClientAsyncWriter<Request>> (pb::Worker::Stub::*rpc)(
                grpc::ClientContext*, Response*, grpc::CompletionQueue*, void*),
            auto send) {
    Response response;
    const auto stream = (stub().*rpc)(&context_, &response, &queue_, this);
    const auto finish = [&] {
      stream->Finish(&status_, this);
      Conclude();
    };
    const auto await_write = [&] {
      if (Await()) return;
      finish();
      Fail(kConnectionFailed, "it ended the call early");
    };
    await_write();
    send([&](const Request& message) {
      stream->Write(message, this);
      await_write();
    });
    stream->WritesDone(this);
    Await();
    finish();
  }

  // Gets a tensor, on the workspace's account.
  Tensor Get(const pb::Reference& tensor);

 private:
  pb::Worker::Stub& stub() const { return *stub_; }
  // For the one operation that is under way. However this ends, that is over.
  bool Await();
  // Awaits the status, and fails unless it is OK.
  void Conclude();

  const Stub stub_;
  const kernels::Workspace& workspace_;
  const Watch watch_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  grpc::Status status_;
};

}  // namespace graphd::server::cluster
