#include <algorithm>
#include <map>
#include <span>

#include "server/machine.h"
#include "server/monitoring/html.h"
#include "server/monitoring/views.h"

namespace graphd::server {
namespace {

using runtime::Master;

constexpr size_t kMostSessions = 50;
constexpr size_t kMostRows = 10;
// A page has to be cheap, also with millions of handles.
constexpr int64_t kMostHandlesSearched = 500'000;
constexpr size_t kHandlesAtOnce = 1'000;

struct Listed {
  Master::Summary summary;
  runtime::SessionStats stats;
  int64_t bytes;
};

std::string Bytes(int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  double value = static_cast<double>(bytes) / 1024;
  const char* unit = "KMGTPE";
  for (; value >= 1024; ++unit) value /= 1024;
  return fmt::format("{:.1f} {}iB", value, *unit);
}

std::string Time(std::chrono::duration<double> time) {
  constexpr std::pair<double, const char*> kUnits[] = {
      {86'400, "days"}, {3'600, "h"}, {60, "min"}, {1, "s"}, {1e-3, "ms"}};
  for (const auto& [seconds, name] : kUnits) {
    if (time.count() >= seconds) return fmt::format("{:.1f} {}", time.count() / seconds, name);
  }
  return fmt::format("{:.1f} µs", time.count() * 1e6);
}

std::string Count(int64_t count) {
  std::string text = std::to_string(count);
  for (auto at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(at, 1, ',');
  return text;
}

Html Bar(int64_t part, int64_t whole) {
  return Html::Of(R"(<progress value="{}" max="{}"></progress>)", std::to_string(part),
                  std::to_string(std::max<int64_t>(whole, 1)));
}

Html Share(const std::string& text, int64_t part, int64_t whole) {
  return Html::Of("{}{}", text, Bar(part, whole));
}

Html Overview(const Watched& daemon, size_t sessions) {
  const auto card = [](const char* title, const std::string& value, const Html& note) {
    return Html::Of("<div><dt>{}</dt><dd>{} <small>{}</small></dd></div>", title, value, note);
  };
  const MemoryAccount& account = daemon.master.account();
  const Amounts held = daemon.admission.held();
  return Html::Of(
      "<dl>{}{}{}{}</dl>\n",
      card("Memory", Bytes(account.used()),
           Share(fmt::format("of {}", Bytes(account.limit())), account.used(), account.limit())),
      card("Resident", Bytes(ResidentMemory()), ""), card("Sessions", Count(sessions), ""),
      card("Busy calls", Count(held[kBusyCalls]),
           fmt::format("of {} open", Count(held[kOpenCalls]))));
}

Html Tenants(const Master& master) {
  Table table("Tenants", {{"Tenant"},
                          {"Sessions", "number"},
                          {"Steps", "number"},
                          {"Plans from the cache", "number"},
                          {"Products batched", "number"},
                          {"Memory", "number"}});
  for (const Master::TenantSummary& one : master.Tenants()) {
    const int64_t plans = one.plan_cache_hits + one.plan_cache_misses;
    const int64_t bytes = one.tenant->account->used();
    table.AddRow({one.tenant->name, Count(one.sessions), Count(one.steps),
                  plans > 0 ? fmt::format("{}%", 100 * one.plan_cache_hits / plans) : "",
                  Count(one.products_shared), Share(Bytes(bytes), bytes, master.account().used())});
  }
  return table.Finish(0, "No client has come yet.");
}

Html RunningWork(const std::vector<Admission::Work>& work) {
  Table table("Running work",
              {{"Call"}, {"Tenant"}, {"Session", "code"}, {"State"}, {"For", "number"}});
  for (const Admission::Work& one : std::span(work).first(std::min(work.size(), kMostRows))) {
    const char* state = one.activity == Admission::Activity::kAwaitingTurn ? "waits for its turn"
                        : one.activity == Admission::Activity::kAwaitingClient
                            ? "waits for the client"
                            : "runs";
    table.AddRow({one.rpc, one.tenant, one.session, state, Time(one.age)});
  }
  return table.Finish(work.size(), "Nothing is running.");
}

Html Sessions(const std::vector<Listed>& sessions) {
  Table table("Sessions", {{"Session", "code"},
                           {"Tenant"},
                           {"Name", "name"},
                           {"Idle", "number"},
                           {"Lease", "number"},
                           {"Nodes", "number"},
                           {"Handles", "number"},
                           {"Steps", "number"},
                           {"Memory", "number"}});
  for (const Listed& one : std::span(sessions).first(std::min(sessions.size(), kMostSessions))) {
    const runtime::Session& session = *one.summary.session;
    const Master::Terms& terms = one.summary.terms;
    table.AddRow({session.label(), session.tenant().name, terms.name,
                  one.summary.idle.count() > 0 ? Time(one.summary.idle) : "in use",
                  terms.lease ? Time(*terms.lease) : "none", Count(one.stats.graph.nodes),
                  Count(one.stats.handles.handles), Count(one.stats.steps),
                  Share(Bytes(one.bytes), one.bytes, sessions[0].bytes)});
  }
  return table.Finish(sessions.size(), "There are no sessions.");
}

Html LargestHandles(const std::vector<Listed>& sessions) {
  std::multimap<int64_t, std::vector<Html>, std::greater<>> largest;
  const auto qualifies = [&](int64_t bytes) {
    return largest.size() < kMostRows || bytes > largest.rbegin()->first;
  };
  int64_t total = 0;
  int64_t searched = 0;
  for (const Listed& one : sessions) {
    runtime::Session& session = *one.summary.session;
    total += one.stats.handles.handles;
    for (std::string after;
         searched < kMostHandlesSearched && qualifies(one.stats.handles.bytes);) {
      const auto handles = session.handles().List(after, kHandlesAtOnce);
      for (const auto& [name, tensor] : handles) {
        if (!qualifies(tensor.bytes())) continue;
        largest.insert({tensor.bytes(),
                        {name, session.tenant().name, session.label(), ToString(tensor.dtype()),
                         ToString(tensor.shape())}});
        if (largest.size() > kMostRows) largest.erase(std::prev(largest.end()));
      }
      searched += std::ssize(handles);
      if (handles.size() < kHandlesAtOnce) break;
      after = handles.back().first;
    }
  }
  Table table("Largest handles", {{"Handle", "code"},
                                  {"Tenant"},
                                  {"Session", "code"},
                                  {"Type"},
                                  {"Shape", "name"},
                                  {"Size", "number"}});
  for (auto& [bytes, cells] : largest) {
    cells.push_back(Share(Bytes(bytes), bytes, largest.begin()->first));
    table.AddRow(cells);
  }
  return table.Finish(total, "There are no handles.");
}

Html SlowestNodes(const std::vector<NodeProfile::Row>& rows) {
  Table table("Slowest nodes", {{"Node", "name"},
                                {"Op"},
                                {"Tenant"},
                                {"Session", "code"},
                                {"Samples", "number"},
                                {"Longest", "number"},
                                {"Mean", "number"}});
  for (const NodeProfile::Row& row : rows) {
    table.AddRow({row.node, row.op, row.tenant, row.session, Count(row.count), Time(row.longest),
                  Share(Time(row.mean()), row.mean().count(), rows[0].mean().count())});
  }
  return table.Finish(0, "No node has run in the last ten minutes.");
}

}  // namespace

std::string StatusPage(const Watched& daemon) {
  std::vector<Listed> sessions;
  for (Master::Summary& summary : daemon.master.List()) {
    const runtime::SessionStats stats = summary.session->stats();
    sessions.push_back({std::move(summary), stats, stats.memory_bytes + stats.bookkeeping_bytes});
  }
  std::ranges::sort(sessions, std::greater(), &Listed::bytes);
  return Html::Of(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="refresh" content="5"><title>graphd</title>
<link rel="stylesheet" href="/style.css"></head>
<body><header><h1>graphd</h1><span>up for {}</span><a href="/metrics">Metrics</a></header>
{}{}{}{}{}{}</body></html>
)",
                  Time(std::chrono::system_clock::now() - daemon.started),
                  Overview(daemon, sessions.size()), RunningWork(daemon.admission.ListWork()),
                  Tenants(daemon.master), Sessions(sessions), LargestHandles(sessions),
                  SlowestNodes(daemon.profile.Slowest(kMostRows)))
      .markup();
}

}  // namespace graphd::server
