#include "runtime/plan/split/split.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <map>

#include "runtime/graph/inference.h"
#include "runtime/graph/segment.h"
#include "runtime/plan/split/waves.h"

namespace graphd::runtime {
namespace {

using Nodes = std::vector<const Node*>;

const Node& Append(Node node, NodeList& list, const kernels::Workspace& workspace) {
  workspace.CheckCancelled();
  node.id = static_cast<int>(list.size());
  if (node.written_op == nullptr) node.written_op = node.op;
  Node& added = *list.emplace_back(std::make_unique<Node>(std::move(node)));
  InferNode(added, workspace);
  PropagateConstant(added, workspace);
  return added;
}

// Without its inputs and its device.
Node CopyOf(const Node& node) {
  return {.name = node.name, .op = node.op, .attrs = node.attrs, .written_op = node.written_op};
}

// Feeds and constants go wherever they are read, so a fetch of one needs a node to bring it there.
void AnchorFetches(Draft& draft, const Placement& placement, const kernels::Workspace& workspace) {
  for (Endpoint& fetch : draft.fetches) {
    const Node& node = *fetch.node;
    if (!node.Is("Const") && !node.Is("Placeholder")) continue;
    if (!node.device || *node.device < placement.first_remote) continue;
    fetch = {&Append(
        {.name = node.name, .op = &FindOp("Identity"), .inputs = {fetch}, .device = node.device},
        draft.nodes, workspace)};
  }
}

class Splitter {
 public:
  Splitter(const Draft& whole, std::vector<Batch> batches, const Placement& placement,
           const kernels::Workspace& workspace)
      : whole_(whole), batches_(std::move(batches)), placement_(placement), workspace_(workspace) {}

  Draft Run() && {
    FindExports();
    for (const Node* feed : whole_.feeds) split_.feeds.push_back(&AddLocal(*feed));
    std::map<Batch, Nodes> members;
    for (const auto& node : whole_.nodes) {
      if (node->id < std::ssize(whole_.feeds) || node->Is("Const")) continue;
      members[batches_[node->id]].push_back(node.get());
    }
    for (const auto& [batch, nodes] : members) {
      const auto does_nothing = [](const Node* node) { return node->Is("NoOp"); };
      if (batch.worker >= 0 && !std::ranges::all_of(nodes, does_nothing)) {
        AddSegment(batch, nodes);
      } else {
        for (const Node* node : nodes) AddLocal(*node);
      }
    }
    for (const Endpoint fetch : whole_.fetches) split_.fetches.push_back(ValueOf(fetch));
    for (const Nodes& target : whole_.targets) {
      Nodes& nodes = split_.targets.emplace_back();
      for (const Node* node : target) nodes.push_back(&StandInFor(*node));
    }
    return std::move(split_);
  }

 private:
  // A node that must run although nothing reads it gives its first output, or it would be pruned.
  void FindExports() {
    const auto must_run = [&](const Node& node) {
      if (!node.stateful && !node.outputs.empty()) exports_.insert({&node});
    };
    for (const auto& node : whole_.nodes) {
      for (const Endpoint input : node->inputs) {
        if (batches_[input.node->id] != batches_[node->id]) exports_.insert(input);
      }
      for (const Node* input : node->control_inputs) must_run(*input);
    }
    exports_.insert(whole_.fetches.begin(), whole_.fetches.end());
    for (const Nodes& target : whole_.targets) {
      for (const Node* node : target) must_run(*node);
    }
  }

  const Node& AddLocal(const Node& node) {
    Node copy = CopyOf(node);
    if (node.device && *node.device < placement_.first_remote) copy.device = node.device;
    for (const Endpoint input : node.inputs) copy.inputs.push_back(ValueOf(input));
    for (const Node* input : node.control_inputs)
      copy.control_inputs.push_back(&StandInFor(*input));
    const Node& added = Append(std::move(copy), split_.nodes, workspace_);
    for (const Endpoint output : OutputsOf(node)) values_[output] = {&added, output.index};
    return *(stand_ins_[&node] = &added);
  }

  // The master gets a constant only if it needs it itself.
  const Node& StandInFor(const Node& node) {
    const auto found = stand_ins_.find(&node);
    return found != stand_ins_.end() ? *found->second : AddLocal(node);
  }
  Endpoint ValueOf(Endpoint value) {
    StandInFor(*value.node);
    return values_.at(value);
  }

  void AddSegment(const Batch& batch, const Nodes& nodes) {
    Function function{.name = "segment"};
    Node segment{.name = nodes.back()->name,
                 .op = &FindOp("_Segment"),
                 .device = static_cast<DeviceId>(batch.worker)};
    absl::flat_hash_map<Endpoint, Endpoint> inner;
    absl::flat_hash_map<const Node*, const Node*> copies;
    Endpoints exported;
    for (const Node* node : nodes) {
      Node copy = CopyOf(*node);
      for (const Endpoint input : node->inputs) {
        if (!inner.contains(input)) inner[input] = Import(input, function, segment);
        copy.inputs.push_back(inner.at(input));
      }
      for (const Node* input : node->control_inputs) {
        if (copies.contains(input)) {
          copy.control_inputs.push_back(copies.at(input));
        } else if (!input->Is("Const")) {
          segment.control_inputs.push_back(&StandInFor(*input));
        }
      }
      const Node& added = *(copies[node] = &Append(std::move(copy), function.nodes, workspace_));
      for (const Endpoint output : OutputsOf(*node)) {
        inner[output] = {&added, output.index};
        if (!exports_.contains(output)) continue;
        exported.push_back(output);
        function.results.push_back(inner.at(output));
      }
    }
    segment.attrs = {FinishFunction(std::move(function)), placement_.passes_off,
                     int64_t{batch.wave}};
    const Node& added = Append(std::move(segment), split_.nodes, workspace_);
    for (int i = 0; i < std::ssize(exported); ++i) values_[exported[i]] = {&added, i};
    for (const Node* node : nodes) stand_ins_[node] = &added;
  }

  // Gives a segment a value from outside: a constant as itself, and any other as a parameter.
  Endpoint Import(Endpoint value, Function& function, Node& segment) {
    const auto append = [&](Node node) {
      return Endpoint{&Append(std::move(node), function.nodes, workspace_)};
    };
    if (value.node->Is("Const")) return append(CopyOf(*value.node));
    const TensorType& type = value.type();
    const std::string& name = value.node->name;
    const Endpoint parameter =
        append({.name = name, .op = &FindOp("Placeholder"), .attrs = {type.dtype, type.shape}});
    function.parameters.push_back(parameter.node);
    segment.inputs.push_back(ValueOf(value));
    if (!type.held) return parameter;
    return append({.name = name,
                   .op = &FindOp("_Holding"),
                   .attrs = {type.held->dtype, type.held->shape},
                   .inputs = {parameter}});
  }

  const Draft& whole_;
  const std::vector<Batch> batches_;
  const Placement& placement_;
  const kernels::Workspace& workspace_;
  absl::flat_hash_set<Endpoint> exports_;
  Draft split_;
  // What has become of the whole draft's nodes and values.
  absl::flat_hash_map<const Node*, const Node*> stand_ins_;
  absl::flat_hash_map<Endpoint, Endpoint> values_;
};

}  // namespace

absl::flat_hash_map<const Function*, Placement> Split(Draft& draft, const Placement& placement,
                                                      const PlanOptions& options) {
  AnchorFetches(draft, placement, options.workspace);
  Places places = Place(draft, placement);
  std::vector<Batch> batches = Batches(draft, places, options.partial);
  draft = Splitter(draft, std::move(batches), placement, options.workspace).Run();
  return std::move(places.callees);
}

}  // namespace graphd::runtime
