#include "client/cpp/connection.h"

#include <grpcpp/create_channel.h>

#include <cstdlib>

#include "proto/wire/failure.h"

namespace graphd::client {
namespace {

grpc::ChannelArguments ChannelArguments() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // Otherwise gRPC keeps a copy of each message in case it must be sent again.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // $http_proxy is for the web, and a session's id should not go there.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // A new session should not inherit the back-off of one whose daemon has gone.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return arguments;
}

std::string Trailer(const grpc::ClientContext& context, const char* key) {
  const auto& trailers = context.GetServerTrailingMetadata();
  const auto found = trailers.find(key);
  return found != trailers.end() ? std::string(found->second.data(), found->second.size()) : "";
}

}  // namespace

Limits Limits::Within(std::optional<std::chrono::milliseconds> timeout, std::stop_token stop) {
  Limits limits{.stop = std::move(stop)};
  if (timeout && *timeout < std::chrono::years(1)) {
    limits.deadline = std::chrono::system_clock::now() + *timeout;
  }
  return limits;
}

CallContext::CallContext(const Limits& limits) : on_stop_(limits.stop, [this] { TryCancel(); }) {
  if (limits.deadline) set_deadline(*limits.deadline);
}

Connection::Connection(std::string target) : target_(std::move(target)) {
  if (const char* from_environment = std::getenv("GRAPHD_TARGET");
      target_.empty() && from_environment != nullptr) {
    target_ = from_environment;
  }
  if (target_.empty()) {
    daemon_ = std::make_unique<PrivateDaemon>();
    target_ = daemon_->address();
  }
  stub_ = v1::Master::NewStub(
      grpc::CreateCustomChannel(target_, grpc::InsecureChannelCredentials(), ChannelArguments()));
}

Error Connection::ErrorOf(const grpc::Status& status, const grpc::ClientContext& context) const {
  const auto code = static_cast<Code>(status.error_code());
  if (const std::string reason = Trailer(context, wire::kReasonKey); !reason.empty()) {
    return {{reason, code}, status.error_message(), Trailer(context, wire::kNodeKey)};
  }
  // The rest come from gRPC itself.
  if (code == Code::kCancelled) return {kCancelled, "the call was cancelled"};
  if (code == Code::kDeadlineExceeded) return {kDeadlineExceeded, "the deadline passed"};
  if (code == Code::kResourceExhausted) return {kLimitExceeded, status.error_message()};
  return {{kUnreachable.name, code},
          fmt::format("cannot reach graphd at {}: {}", target_, status.error_message())};
}

}  // namespace graphd::client
