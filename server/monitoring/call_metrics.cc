#include "server/monitoring/call_metrics.h"

#include <algorithm>

namespace graphd::server {

void CallMetrics::Count(std::string_view rpc, int status_code, std::chrono::duration<double> time) {
  const auto bucket = std::ranges::lower_bound(kBucketSeconds, time.count());
  const std::lock_guard lock(mutex_);
  Tally& tally = totals_.by_rpc[rpc];
  ++tally.by_code[status_code];
  ++tally.by_bucket[bucket - kBucketSeconds.begin()];
  tally.seconds += time.count();
}

void CallMetrics::CountStranger() {
  const std::lock_guard lock(mutex_);
  ++totals_.strangers;
}

CallMetrics::Totals CallMetrics::totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

}  // namespace graphd::server
