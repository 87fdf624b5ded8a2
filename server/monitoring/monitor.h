#pragma once

#include <list>
#include <string>

#include "server/monitoring/views.h"
#include "server/monitoring/web_server.h"

namespace graphd::server {

// Serves the metrics and the status page, for as long as it lives.
class Monitor {
 public:
  // Each is HOST:PORT, or empty for none. Fails on an address that is not allowed or not free.
  Monitor(const std::string& metrics_address, const std::string& page_address, Watched daemon);

 private:
  const Watched daemon_;
  std::list<WebServer> servers_;
};

}  // namespace graphd::server
