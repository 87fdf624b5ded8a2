#include "server/monitoring/monitor.h"

#include <spdlog/spdlog.h>

#include "server/monitoring/status_style.h"

namespace graphd::server {

Monitor::Monitor(const std::string& metrics_address, const std::string& page_address,
                 Watched daemon)
    : daemon_(daemon) {
  using Pages = std::map<std::string, WebServer::Page>;
  const WebServer::Page metrics{"text/plain; version=0.0.4; charset=utf-8",
                                [this] { return MetricsText(daemon_); }};
  if (!page_address.empty()) {
    const ListenAddress address(page_address);
    Require(
        address.IsLocal(), kBadRequest,
        "the status page shows every tenant's sessions, so it listens only on loopback, not on {}",
        page_address);
    servers_.emplace_back(
        address, Pages{{"/", {"text/html; charset=utf-8", [this] { return StatusPage(daemon_); }}},
                       {"/style.css", {"text/css", [] { return kStatusStyle; }}},
                       {"/metrics", metrics}});
    spdlog::info("the status page is at {}/", servers_.back().url());
  }
  if (metrics_address.empty()) return;
  if (metrics_address != page_address || metrics_address.ends_with(":0")) {
    servers_.emplace_back(ListenAddress(metrics_address), Pages{{"/metrics", metrics}});
  }
  spdlog::info("metrics are at {}/metrics", servers_.back().url());
}

}  // namespace graphd::server
