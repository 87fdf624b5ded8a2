#include "runtime/session/plan_cache.h"

#include <absl/container/flat_hash_set.h>

#include "runtime/graph/footprint.h"

namespace graphd::runtime {
namespace {

constexpr size_t kMaxPlans = 1024;
// However large they are, a program that alternates between a few plans never plans again.
constexpr size_t kPlansAlwaysKept = 4;

int64_t FootprintWithCallees(const Plan& plan, absl::flat_hash_set<const Plan*>& seen) {
  auto bytes = static_cast<int64_t>(sizeof plan + plan.steps.size() * sizeof(Step));
  for (const auto& node : plan.draft.nodes) bytes += Footprint(*node);
  for (const auto& [function, callee] : plan.callees) {
    if (seen.insert(callee.get()).second) bytes += FootprintWithCallees(*callee, seen);
  }
  return bytes;
}

int64_t Footprint(const Plan& plan) {
  absl::flat_hash_set<const Plan*> seen;
  return FootprintWithCallees(plan, seen);
}

// Roughly what dropping the plan would free: its nodes, and the constants that it alone holds.
int64_t BytesOf(const Plan& plan) {
  int64_t bytes = Footprint(plan);
  for (const auto& node : plan.draft.nodes) {
    const Tensor* constant = Endpoint{node.get()}.constant();
    if (constant != nullptr && constant->buffer().use_count() == 1) bytes += constant->bytes();
  }
  return bytes;
}

}  // namespace

std::shared_ptr<const Plan> PlanCache::Charged(std::shared_ptr<const Plan> plan) const {
  const auto both = std::make_shared<std::pair<std::shared_ptr<const Plan>, Charge>>(
      plan, Charge(charge_.account(), Footprint(*plan)));
  return {both, plan.get()};
}

std::shared_ptr<const Plan> PlanCache::Find(const std::string& key,
                                            absl::FunctionRef<std::shared_ptr<const Plan>()> make) {
  std::shared_ptr<const Plan> plan = TryFind(key);
  if (!plan) {
    plan = make();
    Insert({key, plan, BytesOf(*plan) + std::ssize(key)});
  }
  return plan;
}

PlanCache::Counts PlanCache::counts() const {
  const std::lock_guard lock(mutex_);
  return {std::ssize(entries_), counts_.hits, counts_.misses};
}

std::shared_ptr<const Plan> PlanCache::TryFind(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return nullptr;
  ++counts_.hits;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->plan;
}

void PlanCache::Insert(Entry entry) {
  std::list<Entry> evicted;  // Freed after the lock is.
  const std::lock_guard lock(mutex_);
  ++counts_.misses;
  if (by_key_.contains(entry.key)) return;
  charge_.Add(std::ssize(entry.key));
  bytes_ += entry.bytes;
  entries_.push_front(std::move(entry));
  by_key_.emplace(entries_.front().key, entries_.begin());
  while (entries_.size() > (bytes_ > max_bytes_ ? kPlansAlwaysKept : kMaxPlans)) {
    bytes_ -= entries_.back().bytes;
    charge_.Remove(std::ssize(entries_.back().key));
    by_key_.erase(entries_.back().key);
    evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
  }
}

}  // namespace graphd::runtime
