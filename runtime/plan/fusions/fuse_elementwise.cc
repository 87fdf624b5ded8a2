#include "runtime/plan/fusions/fuse_elementwise.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "runtime/plan/fusions/formulas.h"
#include "runtime/plan/fusions/rewriter.h"

namespace graphd::runtime {
namespace {

using kernels::Formula;

// They all stay in memory until the group runs, and each is a stream for the prefetcher.
constexpr size_t kMaxInputs = 10;

// Grows from its last node backwards.
struct Group {
  std::vector<const Node*> nodes;
  Endpoints inputs;

  bool TryToAdd(const Node& node) {
    Endpoints next = inputs;
    next.erase(std::remove(next.begin(), next.end(), Endpoint{&node}), next.end());
    for (const Endpoint input : node.inputs) {
      if (!IsScalarConstant(input) && std::ranges::count(next, input) == 0) next.push_back(input);
    }
    if (next.size() > kMaxInputs || nodes.size() == Formula::kMaxSteps) return false;
    if (!nodes.empty() && node.device != nodes.front()->device) return false;
    nodes.push_back(&node);
    inputs = std::move(next);
    return true;
  }
};

// By the id of the last node.
using Groups = absl::flat_hash_map<int, Group>;

Groups FindGroups(const Draft& draft) {
  constexpr int kUnused = -1;
  constexpr int kSeveral = -2;
  // For each node, the one group that uses it. A node that is in none counts as several.
  std::vector<int> user(draft.nodes.size(), kUnused);
  for (const Node* root : draft.Roots()) user[root->id] = kSeveral;
  Groups groups;
  for (auto id = static_cast<int>(draft.nodes.size()) - 1; id >= 0; --id) {
    const Node& node = *draft.nodes[id];
    int group = kSeveral;
    if (IsFusable(node)) {
      group = user[id] >= 0 && groups.at(user[id]).TryToAdd(node) ? user[id] : id;
      if (group == id) groups[id].TryToAdd(node);
    }
    ForEachPredecessor(node, [&](const Node& input) {
      user[input.id] = user[input.id] == kUnused || user[input.id] == group ? group : kSeveral;
    });
  }
  return groups;
}

}  // namespace

void FuseElementwise(Draft& draft, const kernels::Workspace& workspace) {
  const Groups groups = FindGroups(draft);
  Rewriter::Apply(draft, workspace, [&](Rewriter& rewriter, const Node& last) {
    const auto found = groups.find(last.id);
    if (found == groups.end() || found->second.nodes.size() == 1) return;
    const Group& group = found->second;
    rewriter.Replace(
        "_Formula", group.inputs,
        {{"formula",
          Tensor::FromResource(std::make_shared<FusedFormula>(Spell(group.nodes, group.inputs)),
                               workspace.account())}});
  });
}

}  // namespace graphd::runtime
