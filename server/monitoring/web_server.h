#pragma once

#include <functional>
#include <map>
#include <string>

#include "server/listen_address.h"

struct mg_connection;
struct mg_context;

namespace graphd::server {

// Answers HTTP GETs of a few fixed paths, for as long as it lives. It never reads a request's body.
class WebServer {
 public:
  struct Page {
    std::string content_type;
    std::function<std::string()> make;
  };

  // Fails if the address is not free.
  WebServer(const ListenAddress& address, std::map<std::string, Page> pages);
  WebServer(const WebServer&) = delete;
  ~WebServer();

  // Without a path.
  std::string url() const { return "http://" + address_.WithPort(port_); }

 private:
  // Returns the HTTP status.
  int Answer(mg_connection* connection) const;
  bool IsOwnHost(const char* host_header) const;

  const ListenAddress address_;
  const bool local_;
  const std::map<std::string, Page> pages_;
  mg_context* context_ = nullptr;
  int port_ = 0;
};

}  // namespace graphd::server
