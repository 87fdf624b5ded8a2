#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "runtime/graph/builder.h"
#include "runtime/import/tensorflow/source_node.h"

namespace graphd::runtime::tf_import {

// Gives translated nodes the control inputs that a partial run needs. A whole run needs none, which
// leaves its passes free: it executes all that was translated, in order.
class StepOrder {
 public:
  StepOrder(NodeList& nodes, ListBuilder& builder)
      : nodes_(nodes), builder_(builder), first_new_(nodes.size()) {}

  // The nodes that were added since the last call stand for `sources`.
  void Note(const std::vector<const SourceNode*>& sources);
  // What has run once a source node has.
  const Node& Completion(const SourceNode& source);
  // The value, once the effects behind its source node have happened.
  Value After(const SourceNode& source, Value value);

 private:
  using Nodes = std::vector<const Node*>;

  const Node& AddNoOp(Nodes control_inputs);

  NodeList& nodes_;
  ListBuilder& builder_;
  size_t first_new_;
  // By source: after all the effects that it has or waits for, if any; and after its own nodes.
  absl::flat_hash_map<const SourceNode*, const Node*> effects_;
  absl::flat_hash_map<const SourceNode*, Nodes> parts_;
};

}  // namespace graphd::runtime::tf_import
