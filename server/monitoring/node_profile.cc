#include "server/monitoring/node_profile.h"

#include <algorithm>

#include "runtime/graph/op.h"

namespace graphd::server {
namespace {

constexpr std::chrono::milliseconds kSampleInterval{100};
constexpr std::chrono::minutes kMemory{10};
// Timing every pass of a long loop would slow it down.
constexpr int kMostNodesTimed = 5'000;
constexpr size_t kRowsKept = 256;

auto KeyOf(const NodeProfile::Row& row) { return std::tuple(row.session, row.node, row.op); }

void KeepSlowest(std::vector<NodeProfile::Row>& rows, size_t count) {
  count = std::min(count, rows.size());
  std::ranges::partial_sort(rows, rows.begin() + count, std::greater(), &NodeProfile::Row::mean);
  rows.resize(count);
}

}  // namespace

NodeProfile::Sample::Sample(NodeProfile& profile, std::string tenant, std::string session)
    : profile_(profile), tenant_(std::move(tenant)), session_(std::move(session)) {
  current = this;
}

NodeProfile::Sample::~Sample() {
  current = nullptr;
  try {
    std::vector<Row> rows;
    for (auto& [node, row] : rows_) rows.push_back(std::move(row));
    KeepSlowest(rows, kRowsKept / 8);
    for (Row& row : rows) profile_.Add(std::move(row));
  } catch (const std::bad_alloc&) {
    // The profile can do without this sample.
  }
}

void NodeProfile::Sample::OnNode(const runtime::Node& node, std::chrono::nanoseconds time) {
  if (++nodes_ == kMostNodesTimed) current = nullptr;
  auto found = rows_.find(&node);
  if (found == rows_.end()) {
    found =
        rows_.emplace(&node, Row{tenant_, session_, node.name, std::string(node.op->name)}).first;
  }
  Row& row = found->second;
  ++row.count;
  row.total += time;
  row.longest = std::max(row.longest, time);
}

bool NodeProfile::IsDue(std::string_view session) {
  auto& next = next_sample_[std::hash<std::string_view>()(session) % next_sample_.size()];
  const Clock::time_point now = Clock::now();
  if (now < next.load(std::memory_order_relaxed)) return false;
  next.store(now + kSampleInterval, std::memory_order_relaxed);
  return true;
}

std::vector<NodeProfile::Row> NodeProfile::Slowest(size_t count) const {
  const std::lock_guard lock(mutex_);
  return SlowestLocked(count);
}

void NodeProfile::Add(Row row) {
  const std::lock_guard lock(mutex_);
  row.seen = Clock::now();
  if (const auto [place, is_new] = rows_.try_emplace(KeyOf(row), row); !is_new) {
    Row& known = place->second;
    known.count += row.count;
    known.total += row.total;
    known.longest = std::max(known.longest, row.longest);
    known.seen = row.seen;
  }
  if (rows_.size() < 2 * kRowsKept) return;
  const std::vector<Row> kept = SlowestLocked(kRowsKept);
  rows_.clear();
  for (const Row& one : kept) rows_.emplace(KeyOf(one), one);
}

std::vector<NodeProfile::Row> NodeProfile::SlowestLocked(size_t count) const {
  const Clock::time_point since = Clock::now() - kMemory;
  std::vector<Row> rows;
  for (const auto& [key, row] : rows_) {
    if (row.seen > since) rows.push_back(row);
  }
  KeepSlowest(rows, count);
  return rows;
}

}  // namespace graphd::server
