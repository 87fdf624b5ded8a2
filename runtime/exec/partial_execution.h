#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "runtime/exec/execution.h"

namespace graphd::runtime {

// A plan run in several calls, each of which feeds some of its feeds and takes some of its
// fetches. Every node runs at most once. For one thread at a time.
class PartialExecution {
 public:
  // Positions among the plan's feeds, fetches and targets. None has been used before.
  struct Turn {
    std::vector<std::pair<int, Tensor>> feeds;
    std::vector<int> fetches;
    std::vector<int> targets;
  };

  explicit PartialExecution(std::shared_ptr<const Plan> plan);

  // Fails, changing nothing, on a feed that does not fit or one that is needed and has not come.
  void Check(const Turn& turn) const;
  // Runs a checked turn and returns its fetches.
  std::vector<Tensor> Run(Turn turn, Environment& environment);
  // Runs each target that has not run and for which all the feeds that it needs have come.
  void RunReadyTargets(Environment& environment);

  const Plan& plan() const { return *plan_; }
  int64_t footprint() const {
    return execution_.footprint() + std::ssize(steps_) * static_cast<int64_t>(sizeof(void*));
  }

 private:
  using Nodes = std::vector<const Node*>;

  // The nodes behind the turn's fetches and targets that are not done yet, in order.
  Nodes Outstanding(const Turn& turn) const;
  Nodes MissingFeeds(const Turn& turn) const;

  const std::shared_ptr<const Plan> plan_;
  Execution execution_;
  // By node: its step, which is null for a feed or a constant; and whether its value has come.
  std::vector<const Step*> steps_;
  std::vector<bool> done_;
};

}  // namespace graphd::runtime
