#pragma once

#include <grpcpp/client_context.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "client/cpp/private_daemon.h"
#include "graphd/v1/master.grpc.pb.h"
#include "runtime/core/error.h"

namespace graphd::client {

using Stub = v1::Master::Stub;

// What ends a call early. One step may make several calls under the same limits.
struct Limits {
  static Limits Within(std::optional<std::chrono::milliseconds> timeout, std::stop_token stop = {});

  std::optional<std::chrono::system_clock::time_point> deadline;
  std::stop_token stop;
};

class CallContext : public grpc::ClientContext {
 public:
  explicit CallContext(const Limits& limits = {});

 private:
  std::stop_callback<std::function<void()>> on_stop_;
};

// The way to one daemon. Safe across threads.
class Connection {
 public:
  // An empty target means $GRAPHD_TARGET, and without that a private daemon.
  explicit Connection(std::string target);

  const std::string& target() const { return target_; }
  Stub& stub() const { return *stub_; }

  template <class Request, class Response>
  Response Call(grpc::Status (Stub::*rpc)(grpc::ClientContext*, const Request&, Response*),
                const Request& request, const Limits& limits = {}) {
    CallContext context(limits);
    Response response;
    const grpc::Status status = (stub().*rpc)(&context, request, &response);
    bytes_sent += request.GetCachedSize();
    Check(status, context);
    bytes_received += static_cast<int64_t>(response.ByteSizeLong());
    return response;
  }

  void Check(const grpc::Status& status, const grpc::ClientContext& context) const {
    if (!status.ok()) throw ErrorOf(status, context);
  }
  Error ErrorOf(const grpc::Status& status, const grpc::ClientContext& context) const;

  std::atomic<int64_t> bytes_sent = 0;
  std::atomic<int64_t> bytes_received = 0;

 private:
  std::unique_ptr<PrivateDaemon> daemon_;
  std::string target_;
  std::unique_ptr<Stub> stub_;
};

}  // namespace graphd::client
