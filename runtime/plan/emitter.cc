#include "runtime/plan/emitter.h"

#include <algorithm>

#include "runtime/graph/footprint.h"
#include "runtime/graph/inference.h"
#include "runtime/plan/simplify.h"

namespace graphd::runtime {

Emitter::Emitter(NodeList& nodes, const PlanOptions& options)
    : nodes_(nodes),
      options_(options),
      simplify_(options.passes.On(kSimplifyPass)),
      fold_(options.passes.On(kFoldPass)),
      merge_(options.passes.On(kMergePass)),
      folder_(options),
      charge_(options.workspace.account()) {}

Endpoints Emitter::Emit(Node given) {
  std::unique_ptr<Node> node = Infer(std::move(given));
  if (simplify_ && ChangesNothing(*node)) {
    return {node->inputs[0]};
  }
  // A Shape may be known without running its input, whose effects must not get lost with it.
  if (fold_ && !FollowsAnEffect(*node)) {
    if (auto values = folder_.Fold(*node)) return EmitConstants(*node, *std::move(values));
  }
  if (merge_ && !node->Is("Placeholder")) {
    if (const Node& twin = merger_.Merge(*node); &twin != node.get()) return OutputsOf(twin);
  }
  return OutputsOf(Append(std::move(node)));
}

const Node& Emitter::EmitAsIs(Node node) { return Append(Infer(std::move(node))); }

Endpoints Emitter::EmitConstants(const Node& folded, std::vector<Tensor> values) {
  Endpoints outputs;
  for (Tensor& value : values) {
    outputs.push_back(Emit({.name = folded.name,
                            .op = &FindOp("Const"),
                            .attrs = {std::move(value)},
                            .device = folded.device,
                            .written_op = folded.written_op})[0]);
  }
  return outputs;
}

const Node& Emitter::Append(std::unique_ptr<Node> node) {
  charge_.Add(Footprint(*node));
  node->id = static_cast<int>(nodes_.size());
  follows_an_effect_.push_back(FollowsAnEffect(*node));
  return *nodes_.emplace_back(std::move(node));
}

std::unique_ptr<Node> Emitter::Infer(Node node) const {
  auto inferred = std::make_unique<Node>(std::move(node));
  InferNode(*inferred, options_.workspace);
  return inferred;
}

bool Emitter::FollowsAnEffect(const Node& node) const {
  return node.stateful || !node.control_inputs.empty() ||
         std::ranges::any_of(node.inputs,
                             [&](Endpoint input) { return follows_an_effect_[input.node->id]; });
}

}  // namespace graphd::runtime
