#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/core/charge.h"
#include "runtime/plan/plan.h"

namespace graphd::runtime {

// The plans that were used last, bounded in number and in size. Safe across threads.
class PlanCache {
 public:
  struct Counts {
    int64_t plans = 0;
    int64_t hits = 0;
    int64_t misses = 0;
  };

  PlanCache(const Account& account, int64_t max_bytes) : max_bytes_(max_bytes), charge_(account) {}

  // The same plan, which is charged for as long as anything holds it.
  std::shared_ptr<const Plan> Charged(std::shared_ptr<const Plan> plan) const;

  // `make` runs without the lock, so planning holds up no other run.
  std::shared_ptr<const Plan> Find(const std::string& key,
                                   absl::FunctionRef<std::shared_ptr<const Plan>()> make);
  Counts counts() const;

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const Plan> plan;
    int64_t bytes;
  };

  std::shared_ptr<const Plan> TryFind(const std::string& key);
  void Insert(Entry entry);

  const int64_t max_bytes_;
  mutable std::mutex mutex_;
  std::list<Entry> entries_;  // The one used last comes first.
  absl::flat_hash_map<absl::string_view, std::list<Entry>::iterator> by_key_;
  int64_t bytes_ = 0;
  Charge charge_;  // For the keys.
  Counts counts_;
};

}  // namespace graphd::runtime
