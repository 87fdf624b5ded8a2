#include "runtime/import/tensorflow/models/restore_plan.h"

#include <absl/container/flat_hash_set.h>

#include "runtime/import/tensorflow/site.h"
#include "runtime/import/tensorflow/tensors.h"

namespace graphd::runtime::tf_import {
namespace {

// Bounds a chain of Identity nodes and calls, which may be a cycle.
constexpr int kMaxHops = 256;

class Planner {
 public:
  explicit Planner(const Library& library) : library_(library) {}

  RestorePlan Run(const SourceNode& restore_op) {
    std::vector<const SourceNode*> assignments;
    Reach(restore_op);
    while (!unvisited_.empty()) {
      const SourceNode& node = *unvisited_.back();
      unvisited_.pop_back();
      for (const SourceTensor input : node.inputs) Reach(*input.node);
      for (const SourceNode* input : node.control_inputs) Reach(*input);
      if (node.op() == "Assign" || node.op() == "AssignVariableOp") assignments.push_back(&node);
      if (node.attr("f").has_func()) Enter(node);
    }
    RestorePlan plan;
    for (const SourceNode* assignment : assignments) Note(*assignment, plan);
    return plan;
  }

 private:
  void Reach(const SourceNode& node) {
    if (reached_.insert(&node).second) unvisited_.push_back(&node);
  }

  // A Saver calls each of its functions once.
  void Enter(const SourceNode& call) {
    const auto found = library_.find(call.attr("f").func().name());
    if (found == library_.end() || !reached_.insert(found->second.get()).second) return;
    const SourceFunction& function = *found->second;
    if (function.fault) throw Error(*function.fault);
    for (const SourceNode& node : function.nodes.nodes()) {
      if (node.id < function.num_arguments) arguments_.emplace(&node, call.input(node.id));
      Reach(node);
    }
  }

  SourceTensor OriginOf(SourceTensor tensor) const {
    for (int hops = 0; hops < kMaxHops; ++hops) {
      if (const auto argument = arguments_.find(tensor.node); argument != arguments_.end()) {
        tensor = argument->second;
      } else if (tensor.node->op() == "Identity") {
        tensor = tensor.node->input(0);
      } else {
        break;
      }
    }
    return tensor;
  }

  std::string StringFor(SourceTensor restored, int input) const {
    const Tensor& strings = OriginOf(restored.node->input(input)).node->value;
    Require(strings && restored.index < strings.size(), kBadFile,
            "node '{}' does not say what it restores", restored.node->name());
    return std::string(strings.values<std::string_view>()[restored.index]);
  }

  void Note(const SourceNode& assignment, RestorePlan& plan) const {
    const SourceNode& variable = *OriginOf(assignment.input(0)).node;
    const SourceTensor value = OriginOf(assignment.input(1));
    if (value.node->op() != "RestoreV2") return;
    plan[VariableName(variable)] = {.name = StringFor(value, 1), .slice_spec = StringFor(value, 2)};
  }

  const Library& library_;
  absl::flat_hash_set<const void*> reached_;  // Nodes and functions.
  std::vector<const SourceNode*> unvisited_;
  absl::flat_hash_map<const SourceNode*, SourceTensor> arguments_;
};

}  // namespace

RestorePlan PlanRestore(const SourceGraph& graph, const std::string& restore_op) {
  if (restore_op.empty()) return {};
  return Planner(graph.library()).Run(*graph.nodes().FindTensor(restore_op).node);
}

}  // namespace graphd::runtime::tf_import
