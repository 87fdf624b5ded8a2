#include "runtime/plan/fusions/rewriter.h"

#include "runtime/graph/inference.h"
#include "runtime/kernels/pacer.h"

namespace graphd::runtime {

void Rewriter::Apply(Draft& draft, const kernels::Workspace& workspace,
                     absl::FunctionRef<void(Rewriter&, const Node&)> fuse) {
  constexpr int64_t kStepsPerNode = 64;
  kernels::Pacer pacer(workspace);
  Rewriter rewriter(draft, workspace);
  for (const auto& node : draft.nodes) {
    pacer.Step(kStepsPerNode);
    rewriter.current_ = node.get();
    fuse(rewriter, *node);
  }
  Prune(draft);
}

Rewriter::Rewriter(const Draft& draft, const kernels::Workspace& workspace)
    : workspace_(workspace), uses_(draft.nodes.size()), roots_(draft.nodes.size()) {
  for (const Node* root : draft.Roots()) {
    ++uses_[root->id];
    roots_[root->id] = true;
  }
  for (const auto& node : draft.nodes) {
    ForEachPredecessor(*node, [&](const Node& input) { ++uses_[input.id]; });
  }
}

const Node* Rewriter::Producer(Endpoint value, std::string_view op) const {
  return value.node->Is(op) && value.node->device == current_->device ? value.node : nullptr;
}

const Node* Rewriter::SoleProducer(Endpoint value, std::string_view op) const {
  return uses(*value.node) == 1 ? Producer(value, op) : nullptr;
}

void Rewriter::Replace(std::string_view op, Endpoints inputs, NamedAttrs attrs) {
  Node fused{.name = current_->name,
             .op = &FindOp(op),
             .inputs = std::move(inputs),
             .device = current_->device,
             .written_op = current_->written_op,
             .id = current_->id};
  fused.attrs = BindAttrs(fused.op->attrs, std::move(attrs));
  InferNode(fused, workspace_);
  for (const Endpoint input : fused.inputs) ++uses_[input.node->id];
  DropUsesBy(*current_);
  *current_ = std::move(fused);
}

void Rewriter::DropUsesBy(const Node& node) {
  for (std::vector<const Node*> dead = {&node}; !dead.empty();) {
    const Node& next = *dead.back();
    dead.pop_back();
    ForEachPredecessor(next, [&](const Node& input) {
      if (--uses_[input.id] == 0) dead.push_back(&input);
    });
  }
}

}  // namespace graphd::runtime
