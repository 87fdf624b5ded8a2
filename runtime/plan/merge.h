#pragma once

#include <absl/container/flat_hash_set.h>

#include "runtime/graph/node.h"

namespace graphd::runtime {

// Finds common subexpressions.
class Merger {
 public:
  // An earlier node that computes the same, or else `node`, which must then stay alive.
  const Node& Merge(const Node& node);

 private:
  struct Hash {
    size_t operator()(const Node* node) const;
  };
  struct ComputesTheSame {
    bool operator()(const Node* a, const Node* b) const;
  };

  absl::flat_hash_set<const Node*, Hash, ComputesTheSame> nodes_;
};

}  // namespace graphd::runtime
