#include "runtime/import/tensorflow/models/survey.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_join.h>

#include <set>

#include "runtime/import/tensorflow/converters.h"

namespace graphd::runtime::tf_import {
namespace {

class Survey {
 public:
  Survey(const SourceGraph& graph, const Interface& interface) : library_(graph.library()) {
    for (const std::string& name : interface.inputs.tensors) {
      fed_.insert(graph.nodes().FindTensor(name));
    }
    for (const std::string& name : interface.outputs.tensors) Need(graph.nodes().FindTensor(name));
  }

  std::set<std::string> MissingOps() {
    std::set<std::string> missing;
    while (!unvisited_.empty()) {
      const SourceNode& node = *unvisited_.back();
      unvisited_.pop_back();
      const bool is_argument = node.op().empty();
      if (!is_argument && node.role == Role::kPlain && !CanConvert(node.op(), library_)) {
        missing.insert(node.op());
      }
      NeedAllOf(node);
    }
    return missing;
  }

 private:
  void NeedAllOf(const SourceNode& node) {
    for (const SourceTensor input : node.inputs) Need(input);
    for (const SourceNode* input : node.control_inputs) Need({input});
    NeedFunction(node.op());
    for (const auto& [name, value] : node.def.attr()) {
      if (name.starts_with('_')) continue;  // Notes, such as which function is the gradient.
      if (value.has_func()) NeedFunction(value.func().name());
      for (const auto& function : value.list().func()) NeedFunction(function.name());
    }
  }

  void Need(SourceTensor tensor) {
    if (fed_.contains(tensor) || !reached_.insert(tensor.node).second) return;
    unvisited_.push_back(tensor.node);
  }

  void NeedFunction(const std::string& name) {
    const auto found = library_.find(name);
    if (found == library_.end() || !reached_.insert(found->second.get()).second) return;
    for (const SourceTensor result : found->second->results) Need(result);
    for (const SourceNode* effect : found->second->effects) Need({effect});
  }

  const Library& library_;
  absl::flat_hash_set<SourceTensor> fed_;
  absl::flat_hash_set<const void*> reached_;  // Nodes and functions.
  std::vector<const SourceNode*> unvisited_;
};

}  // namespace

void RequireKnownOps(const SourceGraph& graph, const Interface& interface) {
  const std::set<std::string> missing = Survey(graph, interface).MissingOps();
  Require(missing.empty(), kUnsupported, "the model needs TensorFlow ops that graphd lacks: {}",
          absl::StrJoin(missing, ", "));
}

}  // namespace graphd::runtime::tf_import
