#pragma once

#include <chrono>
#include <string>

#include "runtime/session/master.h"
#include "server/admission/admission.h"
#include "server/monitoring/call_metrics.h"
#include "server/monitoring/node_profile.h"
#include "server/state/state_dir.h"

namespace graphd::server {

// What the metrics and the status page look at. Neither shows a session's id.
struct Watched {
  const runtime::Master& master;
  const Admission& admission;
  const CallMetrics& calls;
  const NodeProfile& profile;
  const state::StateDir* state;  // Null if there is none.
  std::chrono::system_clock::time_point started = std::chrono::system_clock::now();
};

// In Prometheus's text format.
std::string MetricsText(const Watched& daemon);
// HTML that needs nothing but /style.css.
std::string StatusPage(const Watched& daemon);

}  // namespace graphd::server
