#include "server/monitoring/web_server.h"

#include <absl/strings/match.h>
#include <civetweb.h>
#include <spdlog/spdlog.h>

#include <future>

#include "runtime/core/error.h"

namespace graphd::server {
namespace {

constexpr char kHeaders[] =
    "Content-Security-Policy: default-src 'none'; style-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "Cache-Control: no-store\r\n"
    "Allow: GET, HEAD\r\n"
    "Connection: close\r\n";

int Reply(mg_connection* connection, int status, std::string_view body,
          std::string_view content_type = "text/plain; charset=utf-8") {
  std::string reply = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n{}\r\n", status,
      mg_get_response_code_text(connection, status), content_type, body.size(), kHeaders);
  if (mg_get_request_info(connection)->request_method != std::string_view("HEAD")) reply += body;
  mg_write(connection, reply.data(), reply.size());
  return status;
}

}  // namespace

WebServer::WebServer(const ListenAddress& address, std::map<std::string, Page> pages)
    : address_(address), local_(address.IsLocal()), pages_(std::move(pages)) {
  const std::string port = address.Numeric();
  const char* options[] = {"listening_ports",    port.c_str(), "num_threads", "8",
                           "request_timeout_ms", "5000",       nullptr};
  mg_callbacks callbacks = {};
  callbacks.begin_request = [](mg_connection* connection) {
    try {
      return static_cast<WebServer*>(mg_get_request_info(connection)->user_data)
          ->Answer(connection);
    } catch (const std::exception& error) {
      spdlog::error("cannot make a page: {}", error.what());
      return 500;
    }
  };
  context_ = mg_start(&callbacks, this, options);
  Require(context_ != nullptr, kNameTaken,
          "cannot listen on {}: it is in use, or not open to this process", address.text());
  mg_server_port bound = {};
  mg_get_server_ports(context_, 1, &bound);
  port_ = bound.port;
}

// The listener sees that it should stop only every two seconds, or when somebody connects.
WebServer::~WebServer() {
  const auto stopped = std::async(std::launch::async | std::launch::deferred, mg_stop, context_);
  if (stopped.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout) {
    char error[64];
    mg_close_connection(mg_connect_client(address_.host().c_str(), port_, 0, error, sizeof error));
  }
  stopped.wait();
}

int WebServer::Answer(mg_connection* connection) const {
  const mg_request_info& request = *mg_get_request_info(connection);
  // A site could otherwise point a name of its own at this machine, and read the pages.
  if (local_ && !IsOwnHost(mg_get_header(connection, "Host"))) {
    return Reply(connection, 403, "The Host header must be localhost or the listening address.\n");
  }
  const std::string_view method = request.request_method;
  if (method != "GET" && method != "HEAD") return Reply(connection, 405, "This is read-only.\n");
  const auto page = pages_.find(request.local_uri != nullptr ? request.local_uri : "");
  if (page == pages_.end()) return Reply(connection, 404, "There is no such page.\n");
  return Reply(connection, 200, page->second.make(), page->second.content_type);
}

// With any port, since a tunnel may change that.
bool WebServer::IsOwnHost(const char* host_header) const {
  if (host_header == nullptr) return false;
  std::string host = host_header;
  const size_t colon = host.find_last_not_of("0123456789");
  if (colon != host.npos && host[colon] == ':') host.resize(colon);
  return absl::EqualsIgnoreCase(host, "localhost") || host == "127.0.0.1" || host == "[::1]" ||
         absl::EqualsIgnoreCase(host, address_.host());
}

}  // namespace graphd::server
