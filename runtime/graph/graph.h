#pragma once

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
  explicit Graph(const Graph* base = nullptr);

  // Adds everything or, on failure, nothing. Returns the new version.
  int64_t Extend(Extension extension, const kernels::Workspace& workspace);

  // These fail with kUnknownNode.
  const Node& FindNode(std::string_view name) const;
  Endpoint FindTensor(std::string_view name) const;

  Size size() const;
  // At most `count` nodes from position `first` on.
  std::vector<const Node*> Nodes(int64_t first, int64_t count) const;
  ConstantPool& constants() const { return constants_; }

 private:
  int64_t NodeCount() const { return std::ssize(base_nodes_) + std::ssize(nodes_); }

  std::span<const std::unique_ptr<Node>> base_nodes_;
  std::mutex extend_mutex_;
  // Held, besides extend_mutex_, to change what is below.
  mutable std::shared_mutex mutex_;
  NodeList nodes_;  // Numbered after those of the base.
  NodeTable table_;
  FunctionTable functions_;
  int64_t version_ = 0;
  mutable ConstantPool constants_;
};

}  // namespace graphd::runtime
