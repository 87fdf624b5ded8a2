#pragma once

#include <absl/container/flat_hash_map.h>

#include <string_view>

#include "runtime/graph/node.h"

namespace graphd::runtime {

// Nodes by name. It may stand in front of another table, and then finds the nodes of both.
class NodeTable {
 public:
  explicit NodeTable(const NodeTable* behind = nullptr) : behind_(behind) {}

  void Add(const Node& node) { nodes_.emplace(Key(node.name), &node); }
  void Reserve(size_t more) { nodes_.reserve(nodes_.size() + more); }

  const Node* TryFind(std::string_view name) const;
  // These fail with kUnknownNode.
  const Node& FindNode(std::string_view name) const;
  Endpoint FindTensor(std::string_view name) const;

 private:
  static absl::string_view Key(std::string_view name) { return {name.data(), name.size()}; }

  const NodeTable* behind_;
  absl::flat_hash_map<absl::string_view, const Node*> nodes_;
};

// "node" from "node:1".
inline std::string_view NodeNameOf(std::string_view tensor) {
  return tensor.substr(0, tensor.find(':'));
}

}  // namespace graphd::runtime
