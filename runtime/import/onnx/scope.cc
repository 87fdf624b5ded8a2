#include "runtime/import/onnx/scope.h"

#include "runtime/graph/shape_values.h"
#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/survey.h"
#include "runtime/import/onnx/tensors.h"

namespace graphd::runtime::onnx_import {
namespace {

// A small file of functions that call each other, or of nested loops, could otherwise fill the
// memory with nodes. This admits about 100,000 ordinary ones.
constexpr size_t kMaxInlinedSize = 400'000;
constexpr size_t kMaxPrefixLength = 200;

constexpr TypeSet kHalves{DType::kFloat16, DType::kBFloat16};

std::string NameOf(const onnx::NodeProto& node) {
  return !node.name().empty() || node.output().empty() ? node.name() : node.output(0);
}

size_t SizeOf(const onnx::NodeProto& node) {
  return 1 + node.input_size() + node.output_size() + NameOf(node).size() / kMaxPrefixLength;
}

// Passes over a condition.
DType OperandType(OnnxNode& node) {
  const DType first = node.input(0).dtype();
  return first == DType::kBool && node.num_inputs() > 1 ? node.input(1).dtype() : first;
}

std::string PrefixWithin(const std::string& node_name) {
  return node_name.size() < kMaxPrefixLength ? node_name + "/" : "";
}

}  // namespace

Scope::Scope(Translation& translation, ListBuilder& builder)
    : translation_(translation), builder_(builder), opset_(translation.survey.opset()) {}

Scope::Scope(Scope& outer, ListBuilder& builder, Capture capture)
    : translation_(outer.translation_),
      builder_(builder),
      opset_(outer.opset_),
      depth_(outer.depth_ + 1),
      prefix_(PrefixWithin(outer.node_name_)),
      arguments_(outer.arguments_),
      outer_(&outer),
      capture_(std::move(capture)) {}

Scope::Scope(const Scope& caller, const LocalFunction& callee, Attributes arguments)
    : translation_(caller.translation_),
      builder_(caller.builder_),
      opset_(callee.opset),
      depth_(caller.depth_ + 1),
      prefix_(PrefixWithin(caller.node_name_)),
      arguments_(std::move(arguments)) {}

void Scope::Define(std::string_view name, Value value) {
  Require(values_.emplace(name, value).second, kBadFile, "'{}' is defined twice", name);
}

void Scope::DefineInputs(const onnx::GraphProto& graph, const Values& inputs) {
  Require(graph.input_size() == std::ssize(inputs), kBadFile,
          "the subgraph must have {} inputs, got {}", inputs.size(), graph.input_size());
  for (int i = 0; i < graph.input_size(); ++i) Define(graph.input(i).name(), inputs[i]);
}

std::optional<Value> Scope::Find(std::string_view name) {
  if (name.empty()) return std::nullopt;
  if (const auto value = values_.find(name); value != values_.end()) return value->second;
  Require(outer_ != nullptr, kBadFile, "'{}' is used, but nothing before defines it", name);
  const std::optional<Value> value = outer_->Find(name);
  return value ? std::optional(capture_(*value)) : value;
}

Value Scope::Widen(Value value) {
  if (!kHalves.contains(value.dtype())) return value;
  const auto known = unrounded_.find(value.endpoint());
  return known != unrounded_.end() ? known->second : builder_.Cast(value, DType::kFloat32);
}

Value Scope::Narrow(Value value, DType dtype) {
  if (value.dtype() != DType::kFloat32) return value;
  const Value rounded = builder_.Cast(value, dtype);
  unrounded_[rounded.endpoint()] = value;
  return rounded;
}

void Scope::NoteDequantized(Value value, const Dequantized& origin) {
  dequantized_.emplace(value.endpoint(), origin);
}

const Dequantized* Scope::FindDequantized(Value value) const {
  const auto found = dequantized_.find(value.endpoint());
  return found != dequantized_.end() ? &found->second : nullptr;
}

Values Scope::Translate(const onnx::GraphProto& graph) {
  const auto define_constant = [&](const std::string& name, const auto& tensor) {
    builder_.set_node_name(prefix_ + name);
    Define(name, tensors().Constant(tensor, builder_));
  };
  for (const auto& tensor : graph.initializer()) define_constant(tensor.name(), tensor);
  for (const auto& sparse : graph.sparse_initializer()) {
    define_constant(sparse.values().name(), sparse);
  }
  for (const onnx::NodeProto& node : graph.node()) Translate(node);
  Values results;
  for (const auto& output : graph.output()) results.push_back(Result(output.name()));
  return results;
}

void Scope::Translate(const onnx::NodeProto& node) {
  builder_.workspace().CheckCancelled();
  if (depth_ > 0) {
    translation_.inlined_size += SizeOf(node);
    Require(translation_.inlined_size <= kMaxInlinedSize, kLimitExceeded,
            "the model's functions and subgraphs are too large once they are inlined");
  }
  Require(depth_ < kMaxFunctionNesting, kLimitExceeded,
          "functions and subgraphs nest more than {} deep", kMaxFunctionNesting);
  node_name_ = prefix_ + NameOf(node);
  builder_.set_node_name(node_name_);
  try {
    const LocalFunction* callee = translation_.survey.CalleeOf(node);
    const Values results = callee != nullptr ? Call(*callee, node) : Convert(node);
    for (int i = 0; i < node.output_size(); ++i) {
      if (node.output(i).empty()) continue;
      Require(i < std::ssize(results), kBadFile, "it has {} outputs, but {} are named",
              results.size(), node.output_size());
      Define(node.output(i), FoldStaticDims(results[i]));
    }
  } catch (const Error& error) {
    throw error.AtNode(node_name_, node.op_type());
  }
}

Values Scope::Convert(const onnx::NodeProto& node) {
  Require(opset_ != kNoOpset, kBadFile, "the model does not say which ONNX opset it uses");
  OnnxNode view(node, AttributesOf(node), *this);
  const Converter& converter = *FindConverter(QualifiedOp(node));
  const DType dtype = converter.precision == kWidened ? OperandType(view) : DType::kFloat32;
  if (kHalves.contains(dtype)) view.WidenInputs();
  Values results = converter.convert(view);
  view.CheckAllWasRead();
  if (kHalves.contains(dtype)) {
    for (Value& result : results) result = Narrow(result, dtype);
  }
  return results;
}

Values Scope::Call(const LocalFunction& callee, const onnx::NodeProto& node) {
  const onnx::FunctionProto& function = *callee.proto;
  Require(node.input_size() <= function.input_size(), kBadFile, "it takes {} inputs, got {}",
          function.input_size(), node.input_size());
  Attributes arguments = AttributesOf(node);
  for (const auto& fallback : callee.defaults) arguments.emplace(fallback.name(), &fallback);

  Scope body(*this, callee, std::move(arguments));
  for (int i = 0; i < function.input_size(); ++i) {
    body.values_[function.input(i)] = i < node.input_size() ? Find(node.input(i)) : std::nullopt;
  }
  for (const onnx::NodeProto& step : function.node()) body.Translate(step);
  Values results;
  for (const std::string& output : function.output()) results.push_back(body.Result(output));
  return results;
}

Attributes Scope::AttributesOf(const onnx::NodeProto& node) const {
  Attributes attributes;
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (attribute.ref_attr_name().empty()) {
      attributes[attribute.name()] = &attribute;
    } else if (arguments_.contains(attribute.ref_attr_name())) {
      attributes[attribute.name()] = arguments_.at(attribute.ref_attr_name());
    }
  }
  return attributes;
}

Value Scope::Result(std::string_view name) {
  const std::optional<Value> value = Find(name);
  Require(value.has_value(), kBadFile, "output '{}' has no value", name);
  return *value;
}

}  // namespace graphd::runtime::onnx_import
