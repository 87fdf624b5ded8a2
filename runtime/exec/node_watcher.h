#pragma once

#include <chrono>

#include "runtime/graph/node.h"

namespace graphd::runtime {

// Is told how long the nodes take that one thread executes.
class NodeWatcher {
 public:
  // This thread's; mostly null.
  static inline thread_local NodeWatcher* current = nullptr;

  virtual void OnNode(const Node& node, std::chrono::nanoseconds time) = 0;

 protected:
  ~NodeWatcher() = default;
};

}  // namespace graphd::runtime
