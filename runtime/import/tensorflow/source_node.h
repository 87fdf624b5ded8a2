#pragma once

#include <absl/container/inlined_vector.h>

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/core/tensor.h"
#include "tensorflow/graph.pb.h"

namespace graphd::runtime::tf_import {

struct SourceNode;

// One output of a node of TensorFlow's.
struct SourceTensor {
  const SourceNode* node = nullptr;
  int index = 0;

  bool operator==(const SourceTensor&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const SourceTensor& tensor) {
    return Hash::combine(std::move(hash), tensor.node, tensor.index);
  }
};

// The part that a node plays in the control flow of TensorFlow 1.
enum class Role { kPlain, kSwitch, kMerge, kEnter, kExit, kNextIteration, kLoopCond };

// A node as TensorFlow wrote it, with its inputs looked up. Nothing else is checked until a step
// needs it, since graphs hold many nodes that never run.
struct SourceNode {
  tensorflow::NodeDef def;
  int id = 0;  // The position in its set.
  Role role = Role::kPlain;
  absl::InlinedVector<SourceTensor, 2> inputs;
  std::vector<const SourceNode*> control_inputs;
  Tensor value;  // Of a Const whose type we have; `def` no longer holds it.

  const std::string& name() const { return def.name(); }
  const std::string& op() const { return def.op(); }
  // An empty value if the node has no such attribute.
  const tensorflow::AttrValue& attr(const std::string& name) const {
    const auto found = def.attr().find(name);
    return found != def.attr().end() ? found->second : tensorflow::AttrValue::default_instance();
  }
  // Fails if it has no such input.
  SourceTensor input(size_t index) const {
    Require(index < inputs.size(), kBadRequest, "input {} of '{}' is missing", index, name());
    return inputs[index];
  }
};

// The value of the variable that a node names, if that never changes. Otherwise no tensor.
using ConstantVariables = std::function<Tensor(const SourceNode& variable)>;

// Runs `work`, and blames the node for its failure.
template <class Work>
auto Blaming(const SourceNode& node, std::string_view prefix, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    if (!error.node().empty()) throw;
    throw error.AtNode(std::string(prefix) + node.name(), node.op());
  }
}

}  // namespace graphd::runtime::tf_import
