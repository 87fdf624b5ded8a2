#include "runtime/graph/node_table.h"

#include <absl/strings/numbers.h>

namespace graphd::runtime {

const Node* NodeTable::TryFind(std::string_view name) const {
  if (const auto found = nodes_.find(Key(name)); found != nodes_.end()) return found->second;
  return behind_ != nullptr ? behind_->TryFind(name) : nullptr;
}

const Node& NodeTable::FindNode(std::string_view name) const {
  const Node* node = TryFind(name);
  Require(node != nullptr, kUnknownNode, "there is no node '{}'", name);
  return *node;
}

Endpoint NodeTable::FindTensor(std::string_view name) const {
  const Node& node = FindNode(NodeNameOf(name));
  int index = 0;
  if (name.size() > node.name.size()) {
    Require(absl::SimpleAtoi(Key(name.substr(node.name.size() + 1)), &index), kBadRequest,
            "'{}' is not a tensor's name, which is NODE or NODE:INDEX", name);
  }
  Require(index >= 0 && index < std::ssize(node.outputs), kUnknownNode,
          "there is no tensor '{}': that {} node has {} outputs", name, node.op->name,
          node.outputs.size());
  return {&node, index};
}

}  // namespace graphd::runtime
