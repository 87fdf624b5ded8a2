#pragma once

#include <limits>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/graph/assembler.h"

namespace graphd::runtime {

// The nodes and functions of a session. It only grows, so pointers into it and plans made from it
// stay valid. Safe across threads; readers wait only while checked nodes are being listed.
class Graph {
 public:
  struct Size {
    int64_t version = 0;  // The number of extensions.
    int64_t nodes = 0;
    int64_t functions = 0;
  };

  // Starts with all that `base` has, which must outlive this graph and grow no more.
  // `account` pays for the nodes, though not for their tensors.
  Graph(const Graph* base, const Account& account, int64_t max_nodes);

  // Adds everything or, on failure, nothing. Returns the new version.
  int64_t Extend(Extension extension, const kernels::Workspace& workspace);
  // Adds what has been checked and charged elsewhere, as a saved graph's parts have, and sets the
  // version. The nodes are numbered from size().nodes on.
  void Restore(NodeList nodes, const std::vector<FunctionPtr>& functions, Charge charge,
               int64_t version);

  // These fail with kUnknownNode.
  FunctionPtr FindFunction(const std::string& name) const;
  const Node& FindNode(std::string_view name) const;
  Endpoint FindTensor(std::string_view name) const;

  Size size() const;
  // At most `count` nodes from position `first` on.
  std::vector<const Node*> Nodes(int64_t first, int64_t count) const;
  // Those of its own that it had at `version`, by name.
  std::vector<FunctionPtr> Functions(int64_t version = std::numeric_limits<int64_t>::max()) const;
  ConstantPool& constants() const { return constants_; }

 private:
  int64_t NodeCount() const { return std::ssize(base_nodes_) + std::ssize(nodes_); }
  void Publish(NodeList nodes, FunctionTable& functions, Charge charge, int64_t version);

  const int64_t max_nodes_;
  std::span<const std::unique_ptr<Node>> base_nodes_;
  std::mutex extend_mutex_;
  // Held, besides extend_mutex_, to change what is below.
  mutable std::shared_mutex mutex_;
  NodeList nodes_;  // Numbered after those of the base.
  NodeTable table_;
  FunctionTable functions_;
  std::vector<std::pair<FunctionPtr, int64_t>> function_versions_;  // Of all but the base's.
  size_t nodes_in_functions_ = 0;
  int64_t version_ = 0;
  Charge charge_;
  mutable ConstantPool constants_;
};

// Fails past --max-nodes.
void RequireNodesWithin(int64_t max_nodes, int64_t nodes);

}  // namespace graphd::runtime
