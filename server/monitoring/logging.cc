#include "server/monitoring/logging.h"

#include <absl/strings/ascii.h>
#include <grpc/support/log.h>
#include <re2/re2.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

namespace graphd::server {
namespace {

thread_local const LogContext* current_context = nullptr;

// An error quotes the names in a request, and a client may have put a session's id there by
// mistake.
std::string WithoutSecrets(spdlog::string_view_t message) {
  static const RE2& kSecret = *new RE2(R"(\b[0-9a-z]{26}\b)", RE2::Latin1);
  std::string text(message.begin(), message.end());
  RE2::GlobalReplace(&text, kSecret, "...");
  return text;
}

// The message, for a line of text. A name with a line break in it cannot forge an entry.
void AppendText(const std::string& message, spdlog::memory_buf_t& line) {
  for (const char c : message) {
    if (absl::ascii_iscntrl(c)) {
      fmt::format_to(std::back_inserter(line), "\\x{:02x}", int{c});
    } else {
      line.push_back(c);
    }
  }
}

// The message and the call's fields, as the last members of a JSON object and with its brace.
void AppendJson(const std::string& message, spdlog::memory_buf_t& line) {
  nlohmann::json members{{"message", message}};
  if (const LogContext* context = current_context) {
    members["rpc"] = context->rpc;
    members["tenant"] = context->tenant;
    members["peer"] = context->peer;
  }
  const std::string text = members.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  line.append(text.data() + 1, text.data() + text.size());
}

class MessageFlag final : public spdlog::custom_flag_formatter {
 public:
  explicit MessageFlag(bool json) : json_(json) {}

  void format(const spdlog::details::log_msg& entry, const std::tm&,
              spdlog::memory_buf_t& line) override {
    (json_ ? AppendJson : AppendText)(WithoutSecrets(entry.payload), line);
  }
  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<MessageFlag>(json_);
  }

 private:
  const bool json_;
};

// What gRPC calls an error is mostly a client's, such as a failed handshake.
void LogForGrpc(gpr_log_func_args* entry) {
  spdlog::log(entry->severity == GPR_LOG_SEVERITY_ERROR ? spdlog::level::warn : spdlog::level::info,
              "gRPC: {}", entry->message);
}

}  // namespace

void StartLogging(const std::string& level, bool json) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>(
      json ? spdlog::pattern_time_type::utc : spdlog::pattern_time_type::local);
  formatter->add_flag<MessageFlag>('*', json).set_pattern(
      json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%*)"
           : "[%Y-%m-%d %H:%M:%S.%e] [%n] [%^%l%$] %*");
  spdlog::set_default_logger(spdlog::stderr_color_mt("graphd"));
  spdlog::set_formatter(std::move(formatter));
  spdlog::set_level(spdlog::level::from_str(level));
  gpr_set_log_function(LogForGrpc);
}

LogContext::LogContext(std::string_view rpc, const std::string& tenant, const std::string& peer)
    : rpc(rpc), tenant(tenant), peer(peer) {
  current_context = this;
}

LogContext::~LogContext() { current_context = nullptr; }

}  // namespace graphd::server
