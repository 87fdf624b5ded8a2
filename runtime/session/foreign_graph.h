#pragma once

#include <memory>

#include "runtime/graph/graph.h"
#include "runtime/plan/plan.h"
#include "runtime/session/request.h"

namespace graphd::runtime {

// A graph in another system's terms, which a session runs in place of its own. Safe across threads.
class ForeignGraph {
 public:
  virtual ~ForeignGraph() = default;

  // The plan stays valid however the graph grows.
  virtual std::shared_ptr<const Plan> PlanFor(const Signature& signature,
                                              const PlanOptions& options,
                                              const Placement* placement) const = 0;
  virtual Graph::Size size() const = 0;
};

}  // namespace graphd::runtime
