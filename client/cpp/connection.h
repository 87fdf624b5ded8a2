#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <atomic>
#include <chrono>
#include <filesystem>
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
template <class Request, class Response>
using Rpc = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Response*);

inline constexpr Reason kStopping{"STOPPING", Code::kUnavailable};

// A failure after which the request may or may not have taken effect.
class NoAnswer : public Error {
 public:
  explicit NoAnswer(Error error) : Error(std::move(error)) {}

  bool worth_repeating() const { return code() == Code::kUnavailable; }
};

// What ends a call early. One step may make several calls under the same limits.
struct Limits {
  static Limits Within(std::optional<std::chrono::milliseconds> timeout, std::stop_token stop = {});
  // For tidying up: a daemon that has stopped answering should not keep a program from ending.
  static Limits OfChore();

  std::optional<std::chrono::system_clock::time_point> deadline;
  std::stop_token stop;
  // If less than the connection's.
  std::chrono::milliseconds retry_for = std::chrono::milliseconds::max();
};

class CallContext : public grpc::ClientContext {
 public:
  explicit CallContext(const Limits& limits = {});

  bool stopped() const { return stop_.stop_requested(); }

 private:
  const std::stop_token stop_;
  std::stop_callback<std::function<void()>> on_stop_;
};

class Connection;

// The time that one call may spend, in all, waiting for a daemon that it has lost.
class Patience {
 public:
  explicit Patience(Connection& connection) : connection_(&connection) {}

  // Returns when the call should be repeated. Otherwise throws `failure`, or what came of it.
  void AwaitDaemon(NoAnswer failure, const Limits& limits);

 private:
  using Clock = std::chrono::system_clock;

  // Nothing, if the daemon answers.
  std::optional<NoAnswer> Probe(const Limits& limits, Clock::time_point until, bool queued) const;

  Connection* connection_;
  Clock::duration spent_{};
  std::chrono::milliseconds pause_{1};
};

// The way to one daemon. Safe across threads.
class Connection {
 public:
  // An empty target means $GRAPHD_TARGET, and without that a private daemon. The rest is as in
  // SessionOptions.
  explicit Connection(std::string target, const std::filesystem::path& credentials = {},
                      std::optional<std::chrono::milliseconds> retry_for = {});

  const std::string& target() const { return target_; }
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  Stub& stub() const { return *stub_; }
  std::chrono::milliseconds retry_for() const;

  // Repeats `attempt` when the connection drops, so that must be safe.
  template <class Attempt>
  auto Retrying(const Limits& limits, Attempt attempt) {
    for (Patience patience(*this);;) {
      try {
        return attempt();
      } catch (const NoAnswer& failure) {
        patience.AwaitDaemon(failure, limits);
      }
    }
  }

  template <class Request, class Response>
  Response Call(Rpc<Request, Response> rpc, const Request& request, const Limits& limits = {}) {
    return Retrying(limits, [&] {
      CallContext context(limits);
      Response response;
      const grpc::Status status = (stub().*rpc)(&context, request, &response);
      bytes_sent += request.GetCachedSize();
      Check(status, context);
      bytes_received += static_cast<int64_t>(response.ByteSizeLong());
      return response;
    });
  }

  // Throws the daemon's Error, within `subject` if there is one, or a NoAnswer.
  void Check(const grpc::Status& status, const CallContext& context, std::string_view subject = {});

  std::atomic<int64_t> bytes_sent = 0;
  std::atomic<int64_t> bytes_received = 0;

 private:
  // For a failure that comes from gRPC itself.
  Error Diagnose(const grpc::Status& status, const CallContext& context);

  std::unique_ptr<PrivateDaemon> daemon_;
  std::string target_;
  bool secure_ = false;
  std::chrono::milliseconds retry_for_;
  std::atomic<bool> connected_once_ = false;
  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<Stub> stub_;
};

}  // namespace graphd::client
