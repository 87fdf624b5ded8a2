#pragma once

#include <memory>
#include <vector>

#include "runtime/core/charge.h"
#include "runtime/plan/draft.h"
#include "runtime/plan/fold.h"
#include "runtime/plan/merge.h"
#include "runtime/plan/options.h"

namespace graphd::runtime {

// Appends nodes to a draft, simplifying, folding and merging each as it comes. These three feed
// each other and shape inference, so together they finish in one sweep.
class Emitter {
 public:
  Emitter(NodeList& nodes, const PlanOptions& options);

  // Returns the node's outputs, which may now be those of other nodes.
  Endpoints Emit(Node node);
  // For a node that must stay as it is.
  const Node& EmitAsIs(Node node);

 private:
  Endpoints EmitConstants(const Node& folded, std::vector<Tensor> values);
  const Node& Append(std::unique_ptr<Node> node);
  std::unique_ptr<Node> Infer(Node node) const;
  bool FollowsAnEffect(const Node& node) const;

  NodeList& nodes_;
  const PlanOptions& options_;
  const bool simplify_;
  const bool fold_;
  const bool merge_;
  Folder folder_;
  Merger merger_;
  Charge charge_;                        // For the nodes, while the plan grows.
  std::vector<bool> follows_an_effect_;  // By id.
};

}  // namespace graphd::runtime
