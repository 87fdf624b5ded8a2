#include "runtime/plan/split/waves.h"

#include <algorithm>
#include <limits>
#include <map>

namespace graphd::runtime {
namespace {

using Edges = std::vector<std::vector<int>>;

// A segment runs whole, so a step of a partial run must need either all of it or none.
void SetAudiences(const Draft& draft, std::vector<Batch>& batches) {
  // An audience is a set of roots. Each is made from a smaller one by adding the next root.
  int audiences = 1;
  const auto add_root = [&](std::vector<const Node*> stack) {
    std::map<int, int> larger;
    const int first_new = audiences;
    while (!stack.empty()) {
      const Node& node = *stack.back();
      stack.pop_back();
      int& audience = batches[node.id].audience;
      if (audience >= first_new) continue;
      const auto [entry, is_new] = larger.try_emplace(audience, audiences);
      audiences += is_new ? 1 : 0;
      audience = entry->second;
      ForEachPredecessor(node, [&](const Node& earlier) { stack.push_back(&earlier); });
    }
  };
  for (const Endpoint fetch : draft.fetches) add_root({fetch.node});
  for (const std::vector<const Node*>& target : draft.targets) add_root(target);
}

// Effects on the variables and random streams of different workers cannot see each other.
bool HasEffectOnItsWorkerAlone(const Node& node) {
  const auto is_resource = [](Endpoint input) { return input.type().dtype == DType::kResource; };
  return node.Callees().empty() &&
         (std::ranges::any_of(node.inputs, is_resource) ||
          std::ranges::count(node.op->attrs, "seed", &AttrSpec::name) > 0);
}

// By node, those that must have run before it.
Edges Predecessors(const Draft& draft, const std::vector<Batch>& batches) {
  Edges edges(draft.nodes.size());
  struct Effects {
    std::optional<int> barrier;  // The latest that all others keep their order with.
    std::map<int, int> since;    // After that, the latest of each worker.
  };
  std::map<int, Effects> by_audience;
  for (const auto& node : draft.nodes) {
    std::vector<int>& before = edges[node->id];
    ForEachPredecessor(*node, [&](const Node& earlier) {
      if (!earlier.Is("Const") && !earlier.Is("Placeholder")) before.push_back(earlier.id);
    });
    if (!node->stateful || node->Is("VarHandleOp")) continue;
    const Batch& batch = batches[node->id];
    Effects& effects = by_audience[batch.audience];
    if (effects.barrier) before.push_back(*effects.barrier);
    if (HasEffectOnItsWorkerAlone(*node)) {
      if (effects.since.contains(batch.worker)) before.push_back(effects.since.at(batch.worker));
      effects.since[batch.worker] = node->id;
    } else {
      for (const auto& [worker, latest] : effects.since) before.push_back(latest);
      effects = {node->id};
    }
  }
  return edges;
}

}  // namespace

std::vector<Batch> Batches(const Draft& draft, const Places& places, bool partial) {
  const auto count = static_cast<int>(draft.nodes.size());
  std::vector<Batch> batches(count);
  for (int id = 0; id < count; ++id) batches[id].worker = places.workers[id].value_or(-1);
  if (partial) SetAudiences(draft, batches);
  const Edges edges = Predecessors(draft, batches);
  const auto together = [&](int a, int b) {
    return batches[a].worker == batches[b].worker && batches[a].audience == batches[b].audience;
  };

  // Each node as early as it can run.
  for (int id = 0; id < count; ++id) {
    for (const int earlier : edges[id]) {
      const int wave = batches[earlier].wave + (together(earlier, id) ? 0 : 1);
      batches[id].wave = std::max(batches[id].wave, wave);
    }
  }
  // Then what only its own worker needs joins the first that does, rather than go ahead alone.
  constexpr int kUnneeded = std::numeric_limits<int>::max();
  std::vector<int> latest(count, kUnneeded);
  for (int id = count - 1; id >= 0; --id) {
    if (latest[id] != kUnneeded) batches[id].wave = latest[id];
    for (const int earlier : edges[id]) {
      const int wave = together(earlier, id) ? batches[id].wave : batches[earlier].wave;
      latest[earlier] = std::min(latest[earlier], wave);
    }
  }
  return batches;
}

}  // namespace graphd::runtime
