#include "client/cpp/connection.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <grpcpp/create_channel.h>

#include <cstdlib>

#include "client/cpp/credentials.h"
#include "proto/wire/failure.h"
#include "proto/wire/tenant_name.h"

namespace graphd::client {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

constexpr milliseconds kLongest = std::chrono::years(1);
constexpr char kRetryVariable[] = "GRAPHD_RETRY_FOR";
constexpr int kSilenceMs = 10'000;

grpc::ChannelArguments ChannelArguments() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // Otherwise gRPC keeps a copy of each message in case it must be sent again.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // $http_proxy is for the web, and a session's id should not go there.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // A new session should not inherit the back-off of one whose daemon has gone.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // A daemon that is back is found soon, even at a new address.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  // While a call waits, pings tell a long run from a dead connection.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kSilenceMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kSilenceMs);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return arguments;
}

milliseconds DefaultRetryTime() {
  const char* text = std::getenv(kRetryVariable);
  if (text == nullptr || *text == '\0') return 1min;
  double seconds = 0;
  Require(absl::SimpleAtod(text, &seconds) && seconds >= 0, kBadRequest,
          "${} must be a number of seconds, got '{}'", kRetryVariable, text);
  return milliseconds(static_cast<int64_t>(std::min<double>(seconds * 1e3, kLongest.count())));
}

std::string Trailer(const grpc::ClientContext& context, const char* key) {
  const auto& trailers = context.GetServerTrailingMetadata();
  const auto found = trailers.find(key);
  return found != trailers.end() ? std::string(found->second.data(), found->second.size()) : "";
}

}  // namespace

Limits Limits::Within(std::optional<milliseconds> timeout, std::stop_token stop) {
  Limits limits{.stop = std::move(stop)};
  if (timeout && *timeout < kLongest) limits.deadline = std::chrono::system_clock::now() + *timeout;
  return limits;
}

Limits Limits::OfChore() {
  return {.deadline = std::chrono::system_clock::now() + 10s, .retry_for = 2s};
}

CallContext::CallContext(const Limits& limits)
    : stop_(limits.stop), on_stop_(stop_, [this] { TryCancel(); }) {
  if (limits.deadline) set_deadline(*limits.deadline);
}

Connection::Connection(std::string target, const std::filesystem::path& credentials,
                       std::optional<milliseconds> retry_for)
    : target_(std::move(target)),
      retry_for_(std::min(retry_for ? *retry_for : DefaultRetryTime(), kLongest)) {
  if (const char* from_environment = std::getenv("GRAPHD_TARGET");
      target_.empty() && from_environment != nullptr) {
    target_ = from_environment;
  }
  if (target_.empty()) {
    daemon_ = std::make_unique<PrivateDaemon>();
    target_ = daemon_->address();
  }
  const bool is_private = PrivateDaemon::IsPrivate(target_);
  if (is_private) retry_for_ = 0s;  // It never comes back.
  const auto tls = is_private ? nullptr : LoadCredentials(credentials);
  secure_ = tls != nullptr;
  grpc::ChannelArguments arguments = ChannelArguments();
  if (secure_ && target_.starts_with("unix:"))
    arguments.SetSslTargetNameOverride(std::string(wire::kDaemonName));
  channel_ = grpc::CreateCustomChannel(target_, secure_ ? tls : grpc::InsecureChannelCredentials(),
                                       arguments);
  stub_ = v1::Master::NewStub(channel_);
}

milliseconds Connection::retry_for() const { return connected_once_ ? retry_for_ : 0s; }

void Connection::Check(const grpc::Status& status, const CallContext& context,
                       std::string_view subject) {
  if (status.ok()) {
    if (!connected_once_) connected_once_ = true;
    return;
  }
  const std::string reason = Trailer(context, wire::kReasonKey);
  if (reason.empty()) throw NoAnswer(Diagnose(status, context));
  connected_once_ = true;
  const Error error({reason, static_cast<Code>(status.error_code())}, status.error_message(),
                    Trailer(context, wire::kNodeKey));
  if (error.Is(kStopping)) throw NoAnswer(error);
  throw subject.empty() ? error : error.Within(subject);
}

Error Connection::Diagnose(const grpc::Status& status, const CallContext& context) {
  const auto code = static_cast<Code>(status.error_code());
  const std::string details = status.error_message();
  if (context.stopped()) return {kCancelled, "the call was cancelled"};
  if (code == Code::kDeadlineExceeded) return {kDeadlineExceeded, "the deadline passed"};
  if (code == Code::kResourceExhausted) return {kLimitExceeded, details};
  if (code == Code::kUnauthenticated) {
    return {kBadCredentials,
            fmt::format("graphd at {} refuses the credentials: {}", target_, details)};
  }

  // gRPC tells the rest apart only in words.
  const auto says = [words = absl::AsciiStrToLower(details)](const auto*... phrases) {
    return (absl::StrContains(words, phrases) || ...);
  };
  if (says("ssl handshake failed", "tls handshake failed", "peer name", "verification")) {
    return {kBadCredentials,
            fmt::format("cannot trust graphd at {}: it has no certificate for that host from the "
                        "authority in ca.pem, or runs without --credentials: {}",
                        target_, details)};
  }
  std::string message = fmt::format("cannot reach graphd at {}: {}", target_, details);
  if (!connected_once_ && says("failed to connect") && says("closed", "reset", "end of")) {
    message += secure_ ? "; it may refuse this certificate, or run without --credentials"
                       : "; if it has TLS, give credentials or set $GRAPHD_CREDENTIALS";
  }
  if (says("socket closed", "connection reset") && !says("failed to connect")) {
    connected_once_ = true;
  }
  // A connection that breaks shows as any of these.
  const bool broke = code == Code::kCancelled || code == Code::kUnknown || code == Code::kInternal;
  return {{kUnreachable.name, broke ? Code::kUnavailable : code}, message};
}

}  // namespace graphd::client
