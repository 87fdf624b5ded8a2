#include "runtime/plan/row_tiles/row_groups.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace graphd::runtime {
namespace {

// Of a tile's largest tensor. A few of them fit the second-level cache; with smaller ones, the
// fixed cost of each node shows.
constexpr int64_t kTileBytes = 256 << 10;
constexpr int64_t kLargestSharedBytes = 128 << 10;
// With fewer, the whole tensors are in the cache as well, or some threads would have no work.
constexpr int64_t kFewestTiles = 16;

using Rules = std::vector<std::optional<RowRule>>;

bool SuitsTiles(const Node& node, const RowRule& rule) {
  const auto has_short_rows = [](const TensorType& type) {
    return BytesOf(type) / type.shape[0] <= kTileBytes && type.shape[0] >= kFewestTiles;
  };
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const TensorType& type = node.inputs[i].type();
    if (rule.splits[i] ? !has_short_rows(type) : BytesOf(type) > kLargestSharedBytes) return false;
  }
  return has_short_rows(node.outputs[0]);
}

Rules RulesOf(const Draft& draft) {
  Rules rules;
  for (const auto& node : draft.nodes) {
    std::optional<RowRule>& rule = rules.emplace_back(RowRuleOf(*node));
    if (rule && !SuitsTiles(*node, *rule)) rule.reset();
    for (const Node* awaited : node->control_inputs) rules[awaited->id].reset();
  }
  for (const auto& target : draft.targets) {
    for (const Node* node : target) rules[node->id].reset();
  }
  return rules;
}

// Every edge that cannot lie within a group leads to a higher level. So the rest, within one level,
// can join nodes without making a cycle.
std::vector<int> LevelsOf(const Draft& draft, const Rules& rules) {
  std::vector<int> levels;
  int floor = 0;
  int highest = 0;
  for (const auto& node : draft.nodes) {
    if (node->stateful) floor = highest + 1;
    int level = floor;
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      const int from = node->inputs[i].node->id;
      const bool joins = rules[from] && rules[node->id] && rules[node->id]->splits[i];
      level = std::max(level, levels[from] + (joins ? 0 : 1));
    }
    for (const Node* awaited : node->control_inputs)
      level = std::max(level, levels[awaited->id] + 1);
    highest = std::max(highest, levels.emplace_back(level));
  }
  return levels;
}

// For each node, one id that stands for all that it is joined to.
std::vector<int> Components(const Draft& draft, const std::vector<int>& levels) {
  std::vector<int> leaders(draft.nodes.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](int id) {
    while (leaders[id] != id) id = leaders[id] = leaders[leaders[id]];
    return id;
  };
  for (const auto& node : draft.nodes) {
    for (const Endpoint input : node->inputs) {
      if (levels[input.node->id] == levels[node->id])
        leaders[leader_of(input.node->id)] = leader_of(node->id);
    }
  }
  for (const auto& node : draft.nodes) leaders[node->id] = leader_of(node->id);
  return leaders;
}

// Returns whether tiles pay: they spare the memory all but the results, which they must copy.
bool ChooseTiles(RowGroup& group) {
  int64_t largest = 0;
  double spared = 0;
  double copied = 0;
  bool multiplies = false;
  const auto split = [&](const TensorType& type) {
    group.units = std::gcd(group.units, type.shape[0]);
    largest = std::max(largest, BytesOf(type));
  };
  for (const auto& [node, rule, is_result] : group.members) {
    split(node->outputs[0]);
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      if (rule.splits[i]) split(node->inputs[i].type());
    }
    if (is_result || !rule.is_view)
      (is_result ? copied : spared) += static_cast<double>(BytesOf(node->outputs[0]));
    multiplies |= rule.multiplies;
  }
  group.tile_units = kTileBytes / (largest / group.units);
  return multiplies && group.tile_units > 0 && group.units >= kFewestTiles * group.tile_units &&
         2 * spared >= copied;
}

}  // namespace

std::vector<RowGroup> FindRowGroups(const Draft& draft) {
  const Rules rules = RulesOf(draft);
  if (std::ranges::none_of(rules, [](const auto& rule) { return rule && rule->multiplies; }))
    return {};
  const std::vector<int> leaders = Components(draft, LevelsOf(draft, rules));
  std::vector<bool> leaves(draft.nodes.size());
  for (const Endpoint fetch : draft.fetches) leaves[fetch.node->id] = true;
  for (const auto& node : draft.nodes) {
    for (const Endpoint input : node->inputs) {
      if (leaders[input.node->id] != leaders[node->id]) leaves[input.node->id] = true;
    }
  }
  std::map<int, RowGroup> components;
  for (const auto& node : draft.nodes) {
    if (rules[node->id])
      components[leaders[node->id]].members.push_back(
          {node.get(), *rules[node->id], leaves[node->id]});
  }
  std::vector<RowGroup> groups;
  for (auto& [leader, group] : components) {
    if (ChooseTiles(group)) groups.push_back(std::move(group));
  }
  return groups;
}

}  // namespace graphd::runtime
