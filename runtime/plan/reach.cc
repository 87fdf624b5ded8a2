#include "runtime/plan/reach.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

namespace graphd::runtime {

std::vector<const Node*> Reach(const Cut& cut) {
  const absl::flat_hash_set<Endpoint> fed(cut.feeds.begin(), cut.feeds.end());
  absl::flat_hash_set<const Node*> seen;
  std::vector<const Node*> reached;
  const auto need_value = [&](Endpoint value) {
    if (!fed.contains(value) && seen.insert(value.node).second) reached.push_back(value.node);
  };
  // A node whose outputs are all fed counts as done.
  const auto need_node = [&](const Node* node) {
    if (node->outputs.empty()) need_value({node});
    for (const Endpoint output : OutputsOf(*node)) need_value(output);
  };

  std::ranges::for_each(cut.fetches, need_value);
  std::ranges::for_each(cut.targets, need_node);
  for (size_t next = 0; next < reached.size(); ++next) {
    const Node& node = *reached[next];
    std::ranges::for_each(node.inputs, need_value);
    std::ranges::for_each(node.control_inputs, need_node);
  }
  std::ranges::sort(reached, {}, &Node::id);
  return reached;
}

Cut CutOf(const Function& function) {
  Cut cut{.fetches = function.results};
  for (const Node* parameter : function.parameters) cut.feeds.push_back({parameter});
  for (const auto& node : function.nodes) {
    if (node->stateful) cut.targets.push_back(node.get());
  }
  return cut;
}

}  // namespace graphd::runtime
