#pragma once

#include <vector>

#include "runtime/graph/node.h"

namespace graphd::runtime {

// What a run asks of a graph.
struct Cut {
  Endpoints feeds;
  Endpoints fetches;
  std::vector<const Node*> targets;
};

// A plan in the making: its own copy of the nodes that a cut needs, all of them with kernels.
// Passes rewrite it. The order of `nodes` is the order in which they will run.
struct Draft {
  NodeList nodes;
  std::vector<const Node*> feeds;  // The first nodes: a Placeholder for each feed of the cut.
  Endpoints fetches;
  // For each target of the cut, the nodes that must run for it.
  std::vector<std::vector<const Node*>> targets;

  // The node of each feed, fetch and target: what no pass may remove.
  std::vector<const Node*> Roots() const;
};

// Calls `visit` with the node behind each input and each control input.
template <class Visitor>
void ForEachPredecessor(const Node& node, Visitor visit) {
  for (const Endpoint input : node.inputs) visit(*input.node);
  for (const Node* input : node.control_inputs) visit(*input);
}

// Removes the nodes that no root needs, and numbers the rest anew.
void Prune(Draft& draft);

}  // namespace graphd::runtime
