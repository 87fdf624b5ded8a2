#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "runtime/import/function_builder.h"
#include "runtime/import/tensorflow/node_set.h"

namespace graphd::runtime::tf_import {

using Values = std::vector<Value>;

// What a tensor of TensorFlow's has become: a value, a variable, or both.
struct Operand {
  std::optional<Value> value = {};
  // The node that names the variable. Its handle is made anew wherever it is needed, so the
  // variable's shape is known inside functions too. Without a value, each use reads it afresh.
  const SourceNode* variable = nullptr;

  Operand CapturedBy(FunctionBuilder& function) const {
    return {value ? std::optional(function.Capture(*value)) : value, variable};
  }
};
using Operands = std::vector<Operand>;

// What all the sites of one translation share.
struct Translation {
  const Library& library;
  // Whether a placeholder that is not fed passes as a node, rather than failing.
  bool allows_unfed = false;
  ConstantVariables constant_of = nullptr;
  int64_t nodes_translated = 0;
};

// A place where nodes are translated: the step itself, a function, a branch or a loop's body.
class Site {
 public:
  Site(Translation& translation, ListBuilder& builder)
      : translation_(translation), builder_(builder) {}
  // Within `outer`; the names of its nodes start with `prefix`.
  Site(const Site& outer, ListBuilder& builder, std::string prefix);

  Translation& translation() const { return translation_; }
  ListBuilder& builder() const { return builder_; }
  const std::string& prefix() const { return prefix_; }

  // Has the nodes that are added from now on go by this one's name.
  void Begin(const SourceNode& node);

  // As the input of an ordinary op: a resource's handle, or else the tensor.
  Value Use(const Operand& operand);
  Values Use(const Operands& operands);
  // As the input of an op on variables.
  Value HandleOf(const Operand& operand);
  // Nothing unless the translation takes the variable for a constant.
  std::optional<Value> ConstantOf(const SourceNode& variable);

 private:
  Translation& translation_;
  ListBuilder& builder_;
  const std::string prefix_;
  const int depth_ = 0;
  absl::flat_hash_map<const SourceNode*, Value> handles_;
};

inline Operands AsOperands(const Values& values) {
  Operands operands;
  for (const Value value : values) operands.push_back({value});
  return operands;
}

// Whether a node names a variable of TensorFlow 1, whose output is a reference to its value.
bool IsReferenceVariable(const SourceNode& node);
// What a session calls the variable that a node names.
const std::string& VariableName(const SourceNode& node);

}  // namespace graphd::runtime::tf_import
