#pragma once

#include <absl/container/flat_hash_set.h>

#include <optional>
#include <vector>

#include "runtime/plan/draft.h"
#include "runtime/plan/options.h"

namespace graphd::runtime {

// Computes constants ahead of the run. A draft holds every intermediate one until it is pruned, so
// together they may be only a few times as large as those that they come from.
class Folder {
 public:
  explicit Folder(const PlanOptions& options);

  // The node's outputs, if they follow from constants and are not much larger than those.
  std::optional<std::vector<Tensor>> Fold(const Node& node);

 private:
  bool IsNew(const Tensor& value) { return buffers_.insert(value.buffer().get()).second; }

  const PlanOptions& options_;
  absl::flat_hash_set<const Buffer*> buffers_;
  int64_t elements_left_;
};

}  // namespace graphd::runtime
