#include "runtime/plan/lower.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <utility>

#include "runtime/graph/builder.h"
#include "runtime/graph/inference.h"
#include "runtime/graph/widen.h"
#include "runtime/plan/emitter.h"
#include "runtime/plan/reach.h"

namespace graphd::runtime {
namespace {

// Functions that each call the last one twice would otherwise fill the memory.
constexpr int64_t kMaxInlinedNodes = 1 << 21;

using Nodes = std::vector<const Node*>;

// What became of a node.
struct Lowered {
  Endpoints outputs;
  // Runs after the node's control inputs and effects; null if it has none.
  const Node* gate = nullptr;
};

// The graph, or one call of a function.
struct Scope {
  absl::flat_hash_map<Endpoint, Endpoint> fed;
  absl::flat_hash_map<const Node*, Lowered> lowered;

  Endpoint ValueOf(Endpoint original) const {
    const auto found = fed.find(original);
    return found != fed.end() ? found->second : lowered.at(original.node).outputs[original.index];
  }

  // Adds the nodes that must have run for `original` to count as done.
  void AddCompletionOf(const Node* original, Nodes& nodes) const {
    for (const Endpoint output : OutputsOf(*original)) nodes.push_back(ValueOf(output).node);
    const auto found = lowered.find(original);
    if (found != lowered.end() && found->second.gate != nullptr) {
      nodes.push_back(found->second.gate);
    }
  }
};

// The node being lowered, whose name, place and order pass to all of its parts.
struct Origin {
  std::string name;
  const OpDef* op = nullptr;
  std::optional<DeviceId> device;
  Nodes control_inputs;
};

class Lowering : public Builder {
 public:
  Lowering(Draft& draft, const PlanOptions& options)
      : Builder(options.workspace), draft_(draft), emitter_(draft.nodes, options) {}

  void LowerCut(const Cut& cut) {
    Scope scope;
    for (const Endpoint feed : cut.feeds) {
      draft_.feeds.push_back(&AddFeed(feed));
      Require(scope.fed.emplace(feed, Endpoint{draft_.feeds.back()}).second, kBadRequest,
              "tensor '{}' is fed twice", draft_.feeds.back()->name);
    }
    LowerNodes(Reach(cut), scope);
    for (const Endpoint fetch : cut.fetches) draft_.fetches.push_back(scope.ValueOf(fetch));
    for (const Node* target : cut.targets) {
      scope.AddCompletionOf(target, draft_.targets.emplace_back());
    }
  }

 private:
  // Only a placeholder's shape is a promise; any other tensor may be replaced by one of any shape.
  const Node& AddFeed(Endpoint feed) {
    const Node& original = *feed.node;
    const bool keeps_shape = original.op->name.starts_with("Placeholder");
    return emitter_.EmitAsIs(
        {.name = feed.index == 0 ? original.name : fmt::format("{}:{}", original.name, feed.index),
         .op = &FindOp("Placeholder"),
         .attrs = {feed.type().dtype, keeps_shape ? feed.type().shape : Shape::UnknownRank()},
         .device = original.device,
         .written_op = original.op});
  }

  void LowerNodes(const Nodes& nodes, Scope& scope) {
    const Origin caller = origin_;
    scope.lowered.reserve(nodes.size());
    for (const Node* node : nodes) {
      workspace().CheckCancelled();
      // A variable may go by its node's name, and is the same one whoever calls the function.
      const bool keeps_name = caller.name.empty() || node->Is("VarHandleOp");
      origin_ = {keeps_name ? node->name : caller.name + '/' + node->name, node->op,
                 node->device ? node->device : caller.device, caller.control_inputs};
      try {
        scope.lowered.emplace(node, LowerNode(*node, scope));
      } catch (const Error& error) {
        if (!error.node().empty()) throw;
        throw error.AtNode(origin_.name, node->op->name);
      }
    }
    origin_ = caller;
  }

  Lowered LowerNode(const Node& original, const Scope& scope) {
    Nodes waits_for;
    for (const Node* input : original.control_inputs) scope.AddCompletionOf(input, waits_for);
    origin_.control_inputs.insert(origin_.control_inputs.end(), waits_for.begin(), waits_for.end());

    Node node{.op = original.op, .attrs = original.attrs};
    for (const Endpoint input : original.inputs) node.inputs.push_back(scope.ValueOf(input));
    const auto first_effect = std::ssize(effects_);
    Endpoints outputs = Add(std::move(node));

    // A stateful node that stayed in one piece has taken the control inputs itself.
    if (original.op->kernel && original.stateful && !WideTypeFor(original)) {
      return {std::move(outputs), effects_.back()};
    }
    waits_for.insert(waits_for.end(), effects_.begin() + first_effect, effects_.end());
    if (waits_for.empty()) return {std::move(outputs)};
    return Gate(outputs, std::move(waits_for));
  }

  // Stateless nodes take no control inputs, which leaves passes free to move and fuse them.
  // Their results wait instead.
  Lowered Gate(const Endpoints& outputs, Nodes waits_for) {
    Lowered gated;
    gated.gate =
        &emitter_.EmitAsIs(Stamp({.op = &FindOp("NoOp"), .control_inputs = std::move(waits_for)}));
    for (const Endpoint output : outputs) {
      gated.outputs.push_back({&emitter_.EmitAsIs(
          Stamp({.op = &FindOp("Identity"), .inputs = {output}, .control_inputs = {gated.gate}}))});
    }
    return gated;
  }

  Endpoints Add(Node node) override {
    if (node.op->expand) {
      Expansion expansion(*this, node);
      return EndpointsOf(node.op->expand(expansion));
    }
    if (node.Is("Call")) return Inline(*node.attr(kFunctionAttr), node.inputs);
    if (const auto wide = WideTypeFor(node)) {
      return EndpointsOf(Widen(*this, std::move(node), *wide));
    }
    if (!IsStateful(node)) return emitter_.Emit(Stamp(std::move(node)));
    node.control_inputs = origin_.control_inputs;
    effects_.push_back(&emitter_.EmitAsIs(Stamp(std::move(node))));
    return OutputsOf(*effects_.back());
  }

  Endpoints Inline(const Function& function, const Endpoints& arguments) {
    inlined_nodes_ += std::ssize(function.nodes) + 1;
    Require(inlined_nodes_ <= kMaxInlinedNodes, kLimitExceeded,
            "the calls of one run add up to more than {} nodes", kMaxInlinedNodes);
    const Cut cut = CutOf(function);
    Scope scope;
    for (size_t i = 0; i < arguments.size(); ++i) {
      scope.fed.emplace(cut.feeds[i], Conform(arguments[i], cut.feeds[i].type().shape));
    }
    LowerNodes(Reach(cut), scope);
    Endpoints results;
    for (const Endpoint result : cut.fetches) results.push_back(scope.ValueOf(result));
    return results;
  }

  // A function's body relies on the shapes of its parameters.
  Endpoint Conform(Endpoint argument, const Shape& shape) {
    if (shape.Admits(argument.type().shape)) return argument;
    return Op("EnsureShape", {{*this, argument}}, {{"shape", shape}}).endpoint();
  }

  Node Stamp(Node node) const {
    node.name = origin_.name;
    node.written_op = origin_.op;
    node.device = origin_.device;
    return node;
  }

  static Endpoints EndpointsOf(const std::vector<Value>& values) {
    Endpoints endpoints;
    for (const Value& value : values) endpoints.push_back(value.endpoint());
    return endpoints;
  }

  Draft& draft_;
  Emitter emitter_;
  Origin origin_;
  Nodes effects_;  // Every stateful node so far.
  int64_t inlined_nodes_ = 0;
};

}  // namespace

Draft Lower(const Cut& cut, const PlanOptions& options) {
  Draft draft;
  Lowering(draft, options).LowerCut(cut);
  Prune(draft);
  return draft;
}

}  // namespace graphd::runtime
