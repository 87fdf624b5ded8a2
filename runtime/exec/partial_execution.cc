#include "runtime/exec/partial_execution.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <numeric>

namespace graphd::runtime {

PartialExecution::PartialExecution(std::shared_ptr<const Plan> plan)
    : plan_(std::move(plan)),
      execution_(*plan_),
      steps_(plan_->draft.nodes.size()),
      done_(steps_.size(), true) {
  for (const Node* feed : plan_->draft.feeds) done_[feed->id] = false;
  for (const Step& step : plan_->steps) {
    steps_[step.node->id] = &step;
    done_[step.node->id] = false;
  }
}

void PartialExecution::Check(const Turn& turn) const {
  for (const auto& [index, tensor] : turn.feeds) execution_.CheckFeed(index, tensor, "feed");
  if (const Nodes missing = MissingFeeds(turn); !missing.empty()) {
    throw Error(kMissingFeed,
                fmt::format("this step needs feeds that have not come: {}", QuotedNames(missing)),
                missing[0]->name);
  }
}

std::vector<Tensor> PartialExecution::Run(Turn turn, Environment& environment) {
  for (auto& [index, tensor] : turn.feeds) {
    execution_.Feed(index, std::move(tensor), environment);
    done_[plan_->draft.feeds[index]->id] = true;
  }
  for (const Node* node : Outstanding(turn)) {
    execution_.RunStep(*steps_[node->id], environment);
    done_[node->id] = true;
  }
  std::vector<Tensor> values;
  for (const int fetch : turn.fetches) values.push_back(execution_.Fetch(fetch));
  return values;
}

void PartialExecution::RunReadyTargets(Environment& environment) {
  Turn turn{.targets = std::vector<int>(plan_->draft.targets.size())};
  std::iota(turn.targets.begin(), turn.targets.end(), 0);
  absl::flat_hash_set<const Node*> waiting;
  for (const Node* node : Outstanding(turn)) {
    bool waits = steps_[node->id] == nullptr;
    ForEachPredecessor(*node, [&](const Node& input) { waits |= waiting.contains(&input); });
    if (waits) waiting.insert(node);
  }
  std::erase_if(turn.targets, [&](int target) {
    return std::ranges::any_of(plan_->draft.targets[target],
                               [&](const Node* node) { return waiting.contains(node); });
  });
  Run(std::move(turn), environment);
}

PartialExecution::Nodes PartialExecution::Outstanding(const Turn& turn) const {
  absl::flat_hash_set<const Node*> seen;
  Nodes nodes;
  const auto need = [&](const Node& node) {
    if (!done_[node.id] && seen.insert(&node).second) nodes.push_back(&node);
  };
  for (const int fetch : turn.fetches) need(*plan_->draft.fetches[fetch].node);
  for (const int target : turn.targets) {
    for (const Node* node : plan_->draft.targets[target]) need(*node);
  }
  for (size_t next = 0; next < nodes.size(); ++next) ForEachPredecessor(*nodes[next], need);
  std::ranges::sort(nodes, {}, &Node::id);
  return nodes;
}

PartialExecution::Nodes PartialExecution::MissingFeeds(const Turn& turn) const {
  absl::flat_hash_set<const Node*> arriving;
  for (const auto& feed : turn.feeds) arriving.insert(plan_->draft.feeds[feed.first]);
  Nodes missing = Outstanding(turn);
  std::erase_if(missing, [&](const Node* node) {
    return steps_[node->id] != nullptr || arriving.contains(node);
  });
  return missing;
}

}  // namespace graphd::runtime
