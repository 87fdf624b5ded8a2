#include "runtime/plan/draft.h"

namespace graphd::runtime {

std::vector<const Node*> Draft::Roots() const {
  std::vector<const Node*> roots = feeds;
  for (const Endpoint fetch : fetches) roots.push_back(fetch.node);
  for (const auto& target : targets) roots.insert(roots.end(), target.begin(), target.end());
  return roots;
}

void Prune(Draft& draft) {
  std::vector<bool> needed(draft.nodes.size());
  for (const Node* root : draft.Roots()) needed[root->id] = true;
  for (int id = static_cast<int>(draft.nodes.size()) - 1; id >= 0; --id) {
    if (!needed[id]) continue;
    ForEachPredecessor(*draft.nodes[id], [&](const Node& input) { needed[input.id] = true; });
  }
  std::erase_if(draft.nodes, [&](const auto& node) { return !needed[node->id]; });
  for (int id = 0; id < std::ssize(draft.nodes); ++id) draft.nodes[id]->id = id;
}

}  // namespace graphd::runtime
