#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/import/onnx/onnx_node.h"
#include "runtime/import/onnx/quantized.h"
#include "runtime/import/onnx/sequences.h"

namespace graphd::runtime::onnx_import {

class Survey;
class Tensors;
struct LocalFunction;

// What all the scopes of one model share.
struct Translation {
  const Survey& survey;
  const Tensors& tensors;
  Sequences sequences = {};
  size_t inlined_size = 0;
};

// Translates the nodes of a graph, a subgraph or one call of a model-local function, and holds
// the values that they name. Calls are inlined.
class Scope {
 public:
  // Makes a value of an enclosing scope available to this one's builder.
  using Capture = std::function<Value(Value)>;

  // For the main graph.
  Scope(Translation& translation, ListBuilder& builder);
  // For a subgraph of the node that `outer` is converting.
  Scope(Scope& outer, ListBuilder& builder, Capture capture = std::identity());

  int opset() const { return opset_; }
  ListBuilder& builder() const { return builder_; }
  const Tensors& tensors() const { return translation_.tensors; }
  Sequences& sequences() const { return translation_.sequences; }
  // Of the node that is being converted.
  const std::string& node_name() const { return node_name_; }

  void Define(std::string_view name, Value value);
  void DefineInputs(const onnx::GraphProto& graph, const Values& inputs);
  // Nothing for an operand that was left out. Fails on a name that is not defined.
  std::optional<Value> Find(std::string_view name);

  // A 16-bit float as float32, and if it was computed in that type, as it was before rounding.
  Value Widen(Value value);

  // Lets a product see the integers behind its operands.
  void NoteDequantized(Value value, const Dequantized& origin);
  const Dequantized* FindDequantized(Value value) const;

  // Returns the graph's outputs. Its inputs must be defined already.
  Values Translate(const onnx::GraphProto& graph);

 private:
  // For a call that `caller` makes.
  Scope(const Scope& caller, const LocalFunction& callee, Attributes arguments);

  void Translate(const onnx::NodeProto& node);
  Values Convert(const onnx::NodeProto& node);
  Values Call(const LocalFunction& callee, const onnx::NodeProto& node);
  Attributes AttributesOf(const onnx::NodeProto& node) const;
  Value Narrow(Value value, DType dtype);
  Value Result(std::string_view name);

  Translation& translation_;
  ListBuilder& builder_;
  const int opset_;
  const int depth_ = 0;
  const std::string prefix_;    // Of node names.
  const Attributes arguments_;  // Of the call that this scope is in.
  Scope* const outer_ = nullptr;
  const Capture capture_;
  absl::flat_hash_map<std::string_view, std::optional<Value>> values_;
  absl::flat_hash_map<Endpoint, Value> unrounded_;
  absl::flat_hash_map<Endpoint, Dequantized> dequantized_;
  std::string node_name_;
};

}  // namespace graphd::runtime::onnx_import
