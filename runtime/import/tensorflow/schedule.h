#pragma once

#include <absl/container/flat_hash_set.h>

#include <memory>
#include <span>
#include <vector>

#include "runtime/import/tensorflow/source_node.h"

// Finds the nodes that a step needs, the loops that they form, and an order for both.
namespace graphd::runtime::tf_import {

struct Loop;

// A node, or a whole loop.
struct Unit {
  const SourceNode* node = nullptr;
  std::shared_ptr<const Loop> loop = nullptr;
};
using Units = std::vector<Unit>;

// The nodes of one frame: what lies between its Enter and its Exit nodes.
struct Loop {
  // Made of a Merge, and the nodes before and after it.
  struct Variable {
    const SourceNode* enter;
    const SourceNode* merge;
    const SourceNode* next_iteration;
    std::vector<const SourceNode*> exits = {};
  };

  std::vector<const SourceNode*> enters;  // Those of the variables, and the invariants.
  std::vector<Variable> variables;
  const SourceNode* loop_cond = nullptr;
  std::vector<const SourceNode*> switches;  // Those that `loop_cond` controls.
  Units condition;
  Units body;
};

// Among the orders that are allowed, it keeps closest to the one in which the nodes were made.
// Fails on a cycle that is no loop.
Units Schedule(std::span<const SourceNode* const> roots,
               const absl::flat_hash_set<SourceTensor>& fed);

// The same nodes, whatever loops they form.
std::vector<const SourceNode*> NeededNodes(std::span<const SourceNode* const> roots,
                                           const absl::flat_hash_set<SourceTensor>& fed);

// Calls `visit` for the nodes that make up a unit's border: itself, or a loop's Enter nodes.
template <class Visitor>
void ForEachEntrance(const Unit& unit, Visitor visit) {
  if (unit.node != nullptr) return visit(*unit.node);
  for (const SourceNode* enter : unit.loop->enters) visit(*enter);
}

}  // namespace graphd::runtime::tf_import
