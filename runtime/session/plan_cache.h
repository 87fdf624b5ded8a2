#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <list>
#include <memory>
#include <mutex>
#include <string>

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

  mutable std::mutex mutex_;
  std::list<Entry> entries_;  // The one used last comes first.
  absl::flat_hash_map<absl::string_view, std::list<Entry>::iterator> by_key_;
  int64_t bytes_ = 0;
  Counts counts_;
};

}  // namespace graphd::runtime
