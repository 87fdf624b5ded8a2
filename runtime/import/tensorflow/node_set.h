#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "runtime/graph/constant_pool.h"
#include "runtime/import/tensorflow/source_node.h"
#include "runtime/kernels/workspace.h"

namespace graphd::runtime::tf_import {

struct SourceFunction;
using Library = std::map<std::string, std::unique_ptr<const SourceFunction>, std::less<>>;

// What reading nodes needs.
struct Intake {
  ConstantPool& constants;
  const kernels::Workspace& workspace;
};

// The nodes of a graph or a function, by name. They may come in any order, and form cycles.
class NodeSet {
 public:
  using Defs = google::protobuf::RepeatedPtrField<tensorflow::NodeDef>;
  // The position of a node's output that a function's text calls `output`.
  using OutputFinder = std::function<int(const SourceNode& node, std::string_view output)>;

  // Adds all or, on failure, none. It takes the contents of `defs`.
  void Add(Defs& defs, const Intake& intake, const OutputFinder& find_output = nullptr);

  const SourceNode* TryFindNode(std::string_view name) const;
  // These fail with kUnknownNode.
  const SourceNode& FindNode(std::string_view name) const;
  SourceTensor FindTensor(std::string_view name, const OutputFinder& find_output = nullptr) const;

  const std::deque<SourceNode>& nodes() const { return nodes_; }

 private:
  void Link(SourceNode& node, const OutputFinder& find_output) const;

  std::deque<SourceNode> nodes_;
  absl::flat_hash_map<std::string_view, const SourceNode*> by_name_;
};

struct SourceFunction {
  NodeSet nodes;  // The arguments come first.
  int num_arguments = 0;
  std::vector<SourceTensor> results;
  std::vector<const SourceNode*> effects;
  // Why it cannot be called, which matters only to a step that does.
  std::optional<Error> fault;
};

// The functions of `given` that are not in `known`. It takes their contents.
Library ReadNewFunctions(tensorflow::FunctionDefLibrary& given, const Library& known,
                         const Intake& intake);

}  // namespace graphd::runtime::tf_import
