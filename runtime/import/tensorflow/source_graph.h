#pragma once

#include <shared_mutex>
#include <span>
#include <string>
#include <vector>

#include "runtime/graph/node.h"
#include "runtime/import/tensorflow/node_set.h"

namespace graphd::runtime::tf_import {

// One step of a SourceGraph, in our ops.
struct TranslatedStep {
  // From the feeds to the fetches. For a partial run, the placeholders that it needs and that are
  // not among the feeds follow those.
  Function function;
  // For a partial run, a node for each target. Otherwise all that must run besides the fetches.
  std::vector<const Node*> targets;
};

// A graph of TensorFlow's. It is kept as it was written and translated step by step, after pruning:
// tf.gradients adds nodes to loops that have already run. It only grows. Safe across threads.
class SourceGraph {
 public:
  struct Size {
    int64_t version = 0;  // The number of extensions.
    int64_t nodes = 0;
    int64_t functions = 0;
  };

  struct Step {
    std::span<const std::string> feeds;
    std::span<const std::string> fetches;
    std::span<const std::string> targets;
    bool partial = false;
    // Where a node with such a `device` runs; nothing leaves it open. May fail.
    std::function<std::optional<DeviceId>(const std::string& device)> place = nullptr;
    ConstantVariables constant_of = nullptr;
  };

  // Adds everything or, on failure, nothing; it takes the contents of `graph`. Functions that it
  // has already are skipped. Returns the new version.
  int64_t Extend(tensorflow::GraphDef& graph, const Intake& intake);

  TranslatedStep Translate(const Step& step, const kernels::Workspace& workspace) const;

  // The nodes that a step needs, without the values of constants.
  void Prune(const Step& step, tensorflow::GraphDef& pruned) const;
  // Whether a tensor's last axis holds the two parts of complex numbers.
  bool IsComplex(const std::string& tensor) const;
  // "NAME = Op(INPUT, INPUT)"; for a node that the graph lacks, with `op` and no inputs.
  std::string Label(const std::string& name, std::string_view op) const;
  Size size() const;

  // These are for one thread.
  const NodeSet& nodes() const { return nodes_; }
  const Library& library() const { return library_; }

 private:
  struct Ends;

  TensorType FeedType(SourceTensor feed, const kernels::Workspace& workspace) const;

  mutable std::shared_mutex mutex_;
  NodeSet nodes_;
  Library library_;
  int64_t version_ = 0;
};

}  // namespace graphd::runtime::tf_import
