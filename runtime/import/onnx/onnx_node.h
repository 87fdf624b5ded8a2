#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/graph/builder.h"

namespace onnx {
class AttributeProto;
class GraphProto;
class NodeProto;
}  // namespace onnx

namespace graphd::runtime::onnx_import {

class Scope;

using Values = std::vector<Value>;
using Attributes = std::map<std::string_view, const onnx::AttributeProto*>;

// What a converter sees. It notes each input and attribute that is read, so that one which the
// converter does not know fails the import instead of being ignored.
class OnnxNode {
 public:
  OnnxNode(const onnx::NodeProto& proto, Attributes attributes, Scope& scope);

  int opset() const;
  Scope& scope() const { return scope_; }
  Builder& builder() const;
  Value Op(std::string_view op, const Values& inputs, NamedAttrs attrs = {}) const;

  int num_inputs() const;
  Value input(int index);
  std::optional<Value> optional_input(int index);
  // Of an op that takes one or more.
  Values inputs();

  // Makes the inputs that are 16-bit floats come as float32.
  void WidenInputs() { widens_ = true; }

  int num_outputs() const;
  bool has_output(int index) const;

  // Attributes. One without a fallback is required.
  int64_t Int(std::string_view name, std::optional<int64_t> fallback = {});
  bool Flag(std::string_view name, bool fallback = false);
  double Float(std::string_view name, float fallback);
  std::vector<int64_t> IntList(std::string_view name, std::vector<int64_t> fallback = {});
  const std::string& String(std::string_view name);
  const onnx::GraphProto& Graph(std::string_view name);
  // One of `choices`, the first being the default. Fails with kUnsupported on any other.
  std::string_view Choice(std::string_view name, std::initializer_list<std::string_view> choices);
  // An attribute that is a number, a string, a list of those or a tensor, as a constant.
  std::optional<Value> Constant(std::string_view name);
  bool has_attribute(std::string_view name) const { return attributes_.contains(name); }
  // For an attribute that has no bearing on what we compute.
  void Disregard(std::string_view name) { unread_attributes_.erase(name); }

  // An optional operand that was attribute `name` until `opset` made it input `index`.
  std::optional<Value> InputSince(int opset, int index, std::string_view name);

  void CheckAllWasRead() const;

 private:
  const onnx::AttributeProto* Read(std::string_view name);
  // Fails on an attribute of another kind, which is an AttributeProto.AttributeType.
  const onnx::AttributeProto* Read(std::string_view name, int kind, bool required);

  const onnx::NodeProto& proto_;
  const Attributes attributes_;
  Scope& scope_;
  Attributes unread_attributes_ = attributes_;
  std::vector<bool> inputs_read_;
  bool widens_ = false;
};

}  // namespace graphd::runtime::onnx_import
