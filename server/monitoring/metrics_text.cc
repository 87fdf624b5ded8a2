#include <absl/status/status.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <limits>

#include "server/machine.h"
#include "server/monitoring/views.h"

namespace graphd::server {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricType;
using Families = std::vector<prometheus::MetricFamily>;
using Labels = std::vector<ClientMetric::Label>;

// Its name says which it is: a counter's ends in _total, and all others are gauges.
void Begin(Families& families, const std::string& name, const char* help) {
  families.push_back(
      {name, help, name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge});
}

// To the family that was begun last.
void Add(Families& families, double value, Labels labels = {}) {
  families.back().metric.push_back(
      {.label = std::move(labels), .counter = {value}, .gauge = {value}});
}

void AddOne(Families& families, const std::string& name, const char* help, double value) {
  Begin(families, name, help);
  Add(families, value);
}

ClientMetric::Histogram HistogramOf(const CallMetrics::Tally& tally) {
  ClientMetric::Histogram histogram{.sample_sum = tally.seconds};
  const auto& bounds = CallMetrics::kBucketSeconds;
  for (size_t i = 0; i <= bounds.size(); ++i) {
    histogram.bucket.push_back(
        {histogram.sample_count += tally.by_bucket[i],
         i < bounds.size() ? bounds[i] : std::numeric_limits<double>::infinity()});
  }
  return histogram;
}

void AddCalls(Families& families, const CallMetrics::Totals& totals, const Amounts& held) {
  Begin(families, "graphd_calls_total", "Calls that have ended, and each call on a stream.");
  for (const auto& [rpc, tally] : totals.by_rpc) {
    for (int code = 0; code < CallMetrics::kStatusCodes; ++code) {
      if (tally.by_code[code] == 0) continue;
      Add(families, tally.by_code[code],
          {{"rpc", std::string(rpc)}, {"code", absl::StatusCodeToString(absl::StatusCode{code})}});
    }
  }
  families.push_back({"graphd_call_duration_seconds", "From a call's arrival to its answer.",
                      MetricType::Histogram});
  for (const auto& [rpc, tally] : totals.by_rpc) {
    families.back().metric.push_back(
        {.label = {{"rpc", std::string(rpc)}}, .histogram = HistogramOf(tally)});
  }
  AddOne(families, "graphd_unauthenticated_calls_total", "Calls refused for their credentials.",
         totals.strangers);
  AddOne(families, "graphd_open_calls", "Calls and streams that are open.", held[kOpenCalls]);
  AddOne(families, "graphd_busy_calls", "Calls that hold a thread.", held[kBusyCalls]);
  AddOne(families, "graphd_message_bytes", "Large requests being served, and large unread replies.",
         held[kMessageBytes]);
}

void AddTenants(Families& families, const std::vector<runtime::Master::TenantSummary>& tenants) {
  using Summary = runtime::Master::TenantSummary;
  const auto add = [&](const char* name, const char* help, auto value) {
    Begin(families, name, help);
    for (const Summary& one : tenants) {
      Add(families, std::invoke(value, one), {{"tenant", one.tenant->name}});
    }
  };
  add("graphd_tenant_memory_bytes", "What is charged to the tenant.",
      [](const Summary& one) { return one.tenant->account->used(); });
  add("graphd_sessions", "Open sessions.", &Summary::sessions);
  add("graphd_steps_total", "Runs, and steps of partial runs.", &Summary::steps);
  add("graphd_plan_cache_hits_total", "Steps whose plan was cached.", &Summary::plan_cache_hits);
  add("graphd_plan_cache_misses_total", "Plans that were made.", &Summary::plan_cache_misses);
  add("graphd_products_shared_total", "Matrix products batched with those of other runs.",
      &Summary::products_shared);
}

void AddCheckpoints(Families& families, const state::StateDir::Totals& totals) {
  AddOne(families, "graphd_checkpoints_total", "Sessions saved.", totals.checkpoints);
  AddOne(families, "graphd_checkpoint_failures_total", "Saves that failed.", totals.failures);
  AddOne(families, "graphd_checkpoint_bytes_total", "Bytes that saves wrote.", totals.bytes);
}

}  // namespace

std::string MetricsText(const Watched& daemon) {
  Families families;
  AddCalls(families, daemon.calls.totals(), daemon.admission.held());
  AddTenants(families, daemon.master.Tenants());
  if (daemon.state != nullptr) AddCheckpoints(families, daemon.state->totals());
  const MemoryAccount& account = daemon.master.account();
  AddOne(families, "graphd_memory_bytes", "What is charged to the daemon.", account.used());
  AddOne(families, "graphd_memory_limit_bytes", "--memory-limit.", account.limit());
  AddOne(families, "process_resident_memory_bytes", "Resident memory.", ResidentMemory());
  AddOne(families, "process_cpu_seconds_total", "Processor time.",
         static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  AddOne(families, "process_start_time_seconds", "When the daemon started, since 1970.",
         std::chrono::system_clock::to_time_t(daemon.started));
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace graphd::server
