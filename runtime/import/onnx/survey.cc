#include "runtime/import/onnx/survey.h"

#include <absl/strings/str_join.h>

#include "runtime/import/onnx/converters.h"

namespace graphd::runtime::onnx_import {
namespace {

bool IsStandard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

template <class Proto>
int OpsetOf(const Proto& proto, int fallback) {
  for (const onnx::OperatorSetIdProto& opset : proto.opset_import()) {
    if (!IsStandard(opset.domain())) continue;
    Require(opset.version() >= kOldestOpset && opset.version() <= kNewestOpset, kUnsupported,
            "the model uses ONNX opset {}; graphd imports opsets {} to {}", opset.version(),
            kOldestOpset, kNewestOpset);
    return static_cast<int>(opset.version());
  }
  return fallback;
}

}  // namespace

std::string QualifiedOp(const onnx::NodeProto& node) {
  return IsStandard(node.domain()) ? node.op_type() : node.domain() + "." + node.op_type();
}

Survey::Survey(const onnx::ModelProto& model) : opset_(OpsetOf(model, kNoOpset)) {
  for (const onnx::FunctionProto& function : model.functions()) {
    functions_[{function.domain(), function.name(), OverloadOf(function)}] = {
        .proto = &function, .defaults = DefaultAttributesOf(function)};
  }
  Visit(model.graph());
  while (!unvisited_.empty()) {
    const LocalFunction& function = *unvisited_.back();
    unvisited_.pop_back();
    for (const onnx::AttributeProto& attribute : function.defaults) Visit(attribute);
    for (const onnx::NodeProto& node : function.proto->node()) Visit(node);
  }
  Require(missing_ops_.empty(), kUnsupported, "the model needs ONNX ops that graphd lacks: {}",
          absl::StrJoin(missing_ops_, ", "));
}

const LocalFunction* Survey::CalleeOf(const onnx::NodeProto& node) const {
  const auto function = functions_.find({node.domain(), node.op_type(), OverloadOf(node)});
  return function == functions_.end() ? nullptr : &function->second;
}

void Survey::Visit(const onnx::GraphProto& graph) {
  for (const onnx::TensorProto& tensor : graph.initializer()) tensors_.push_back(&tensor);
  for (const onnx::SparseTensorProto& tensor : graph.sparse_initializer()) Visit(tensor);
  for (const onnx::NodeProto& node : graph.node()) Visit(node);
}

void Survey::Visit(const onnx::NodeProto& node) {
  for (const onnx::AttributeProto& attribute : node.attribute()) Visit(attribute);

  const auto callee = functions_.find({node.domain(), node.op_type(), OverloadOf(node)});
  if (callee != functions_.end()) {
    LocalFunction& function = callee->second;
    function.opset = OpsetOf(*function.proto, opset_);
    if (!std::exchange(function.reached, true)) unvisited_.push_back(&function);
  } else if (FindConverter(QualifiedOp(node)) == nullptr) {
    missing_ops_.insert(QualifiedOp(node));
  }
}

void Survey::Visit(const onnx::AttributeProto& attribute) {
  if (attribute.has_t()) tensors_.push_back(&attribute.t());
  if (attribute.has_sparse_tensor()) Visit(attribute.sparse_tensor());
  if (attribute.has_g()) Visit(attribute.g());
}

void Survey::Visit(const onnx::SparseTensorProto& tensor) {
  tensors_.insert(tensors_.end(), {&tensor.values(), &tensor.indices()});
}

}  // namespace graphd::runtime::onnx_import
