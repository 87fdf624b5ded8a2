#pragma once

#include <string>
#include <string_view>

namespace graphd::server {

// Sends the log, and gRPC's too, to standard error. An entry is always one line, of text or JSON.
void StartLogging(const std::string& level, bool json);

// While it lives, the JSON entries of its thread say which call they belong to.
struct LogContext {
  LogContext(std::string_view rpc, const std::string& tenant, const std::string& peer);
  LogContext(const LogContext&) = delete;
  ~LogContext();

  const std::string_view rpc;
  const std::string& tenant;
  const std::string& peer;
};

}  // namespace graphd::server
