#include "runtime/import/onnx/onnx_node.h"

#include <absl/strings/escaping.h>
#include <onnx/onnx_pb.h>

#include "runtime/import/onnx/scope.h"
#include "runtime/import/onnx/tensors.h"

namespace graphd::runtime::onnx_import {
namespace {

using onnx::AttributeProto;

template <class T, class List>
Value ListConstant(const List& list, Builder& builder) {
  return builder.Constant(
      Tensor::Of({list.size()}, std::vector<T>(list.begin(), list.end()), builder.account()));
}

Value ToConstant(const AttributeProto& attribute, const Tensors& tensors, Builder& builder) {
  switch (attribute.type()) {
    case AttributeProto::INT:
      return builder.Int(attribute.i());
    case AttributeProto::FLOAT:
      return builder.Scalar(attribute.f(), DType::kFloat32);
    case AttributeProto::STRING:
      return builder.Constant(Tensor::Scalar<std::string_view>(attribute.s(), builder.account()));
    case AttributeProto::INTS:
      return ListConstant<int64_t>(attribute.ints(), builder);
    case AttributeProto::FLOATS:
      return ListConstant<float>(attribute.floats(), builder);
    case AttributeProto::STRINGS:
      return ListConstant<std::string_view>(attribute.strings(), builder);
    default:
      if (attribute.has_t()) return tensors.Constant(attribute.t(), builder);
      Require(attribute.has_sparse_tensor(), kBadFile, "attribute '{}' has no value",
              attribute.name());
      return tensors.Constant(attribute.sparse_tensor(), builder);
  }
}

}  // namespace

OnnxNode::OnnxNode(const onnx::NodeProto& proto, Attributes attributes, Scope& scope)
    : proto_(proto),
      attributes_(std::move(attributes)),
      scope_(scope),
      inputs_read_(proto.input_size()) {}

int OnnxNode::opset() const { return scope_.opset(); }

Builder& OnnxNode::builder() const { return scope_.builder(); }

Value OnnxNode::Op(std::string_view op, const Values& inputs, NamedAttrs attrs) const {
  return builder().Op(op, inputs, std::move(attrs));
}

int OnnxNode::num_inputs() const { return proto_.input_size(); }

Value OnnxNode::input(int index) {
  const std::optional<Value> value = optional_input(index);
  Require(value.has_value(), kBadFile, "input {} is missing", index);
  return *value;
}

std::optional<Value> OnnxNode::optional_input(int index) {
  if (index >= proto_.input_size()) return std::nullopt;
  inputs_read_[index] = true;
  const std::optional<Value> value = scope_.Find(proto_.input(index));
  return value && widens_ ? scope_.Widen(*value) : value;
}

Values OnnxNode::inputs() {
  Values values = {input(0)};
  for (int i = 1; i < proto_.input_size(); ++i) values.push_back(input(i));
  return values;
}

int OnnxNode::num_outputs() const { return proto_.output_size(); }

bool OnnxNode::has_output(int index) const {
  return index < num_outputs() && !proto_.output(index).empty();
}

int64_t OnnxNode::Int(std::string_view name, std::optional<int64_t> fallback) {
  const AttributeProto* attribute = Read(name, AttributeProto::INT, !fallback);
  return attribute != nullptr ? attribute->i() : *fallback;
}

bool OnnxNode::Flag(std::string_view name, bool fallback) {
  const int64_t value = Int(name, fallback);
  Require(value == 0 || value == 1, kBadFile, "attribute '{}' must be 0 or 1, got {}", name, value);
  return value == 1;
}

double OnnxNode::Float(std::string_view name, float fallback) {
  const AttributeProto* attribute = Read(name, AttributeProto::FLOAT, false);
  return attribute != nullptr ? attribute->f() : fallback;
}

std::vector<int64_t> OnnxNode::IntList(std::string_view name, std::vector<int64_t> fallback) {
  const AttributeProto* attribute = Read(name, AttributeProto::INTS, false);
  if (attribute == nullptr) return fallback;
  return {attribute->ints().begin(), attribute->ints().end()};
}

const std::string& OnnxNode::String(std::string_view name) {
  return Read(name, AttributeProto::STRING, true)->s();
}

const onnx::GraphProto& OnnxNode::Graph(std::string_view name) {
  return Read(name, AttributeProto::GRAPH, true)->g();
}

std::string_view OnnxNode::Choice(std::string_view name,
                                  std::initializer_list<std::string_view> choices) {
  const AttributeProto* attribute = Read(name, AttributeProto::STRING, false);
  if (attribute == nullptr) return *choices.begin();
  Require(std::ranges::count(choices, attribute->s()) > 0, kUnsupported, "{} '{}' is not supported",
          name, absl::CEscape(attribute->s()));
  return attribute->s();
}

std::optional<Value> OnnxNode::Constant(std::string_view name) {
  const AttributeProto* attribute = Read(name);
  if (attribute == nullptr) return std::nullopt;
  return ToConstant(*attribute, scope_.tensors(), builder());
}

std::optional<Value> OnnxNode::InputSince(int opset, int index, std::string_view name) {
  return this->opset() >= opset ? optional_input(index) : Constant(name);
}

void OnnxNode::CheckAllWasRead() const {
  if (!unread_attributes_.empty()) {
    Fail(kUnsupported, "attribute '{}' is not supported in opset {}",
         unread_attributes_.begin()->first, opset());
  }
  for (int i = 0; i < proto_.input_size(); ++i) {
    Require(inputs_read_[i] || !scope_.Find(proto_.input(i)), kUnsupported,
            "input {} is not supported in opset {}", i, opset());
  }
}

const AttributeProto* OnnxNode::Read(std::string_view name) {
  unread_attributes_.erase(name);
  const auto attribute = attributes_.find(name);
  return attribute == attributes_.end() ? nullptr : attribute->second;
}

const AttributeProto* OnnxNode::Read(std::string_view name, int kind, bool required) {
  const AttributeProto* attribute = Read(name);
  Require(attribute != nullptr || !required, kBadFile, "attribute '{}' is missing", name);
  Require(attribute == nullptr || attribute->type() == kind, kBadFile,
          "attribute '{}' must be of kind {}", name, AttributeProto::AttributeType_Name(kind));
  return attribute;
}

}  // namespace graphd::runtime::onnx_import
