#pragma once

#include <string_view>
#include <vector>

#include "runtime/kernels/workspace.h"
#include "runtime/plan/draft.h"

namespace graphd::runtime {

// What a fusion uses to recognise a pattern and to replace it. By now constants are folded, common
// subexpressions are merged and narrow types are widened. Only stateful nodes, Identity and NoOp
// have control inputs, so a pattern of other ops never has any.
class Rewriter {
 public:
  // Shows `fuse` every node that is still needed, in order.
  static void Apply(Draft& draft, const kernels::Workspace& workspace,
                    absl::FunctionRef<void(Rewriter&, const Node&)> fuse);

  // The node behind `value`, if it is an `op` placed as the node being shown is; otherwise null.
  const Node* Producer(Endpoint value, std::string_view op) const;
  // The same, if also nothing else uses the node, so that fusing it saves its work.
  const Node* SoleProducer(Endpoint value, std::string_view op) const;
  // How many inputs, fetches and targets refer to the node.
  int uses(const Node& node) const { return uses_[node.id]; }
  // Whether the node is fed, fetched or a target.
  bool IsRoot(const Node& node) const { return roots_[node.id]; }
  const kernels::Workspace& workspace() const { return workspace_; }

  // Turns the node being shown into another with the same outputs. `inputs` come from before it.
  void Replace(std::string_view op, Endpoints inputs, NamedAttrs attrs = {});

 private:
  Rewriter(const Draft& draft, const kernels::Workspace& workspace);
  void DropUsesBy(const Node& node);

  const kernels::Workspace& workspace_;
  std::vector<int> uses_;
  std::vector<bool> roots_;
  Node* current_ = nullptr;
};

}  // namespace graphd::runtime
