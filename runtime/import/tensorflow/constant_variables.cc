#include "runtime/import/tensorflow/constant_variables.h"

#include "runtime/import/tensorflow/attributes.h"

namespace graphd::runtime::tf_import {
namespace {

// The op that does to a tensor what `op` does to a variable; empty if there is none.
std::string_view OnTensors(std::string_view op) {
  if (op == "ReadVariableOp") return "Identity";
  if (op == "ResourceGather") return "GatherV2";
  if (op == "ResourceGatherNd") return "GatherNd";
  if (op == "VariableShape") return "Shape";
  return {};
}

}  // namespace

std::optional<Value> ReadConstantVariable(const SourceNode& node, const Operands& inputs,
                                          Site& site) {
  if (inputs.empty() || inputs[0].variable == nullptr) return std::nullopt;
  const std::string_view op = OnTensors(node.op());
  if (op.empty()) return std::nullopt;
  const std::optional<Value> value = site.ConstantOf(*inputs[0].variable);
  if (!value || op == "Identity") return value;
  Builder& builder = site.builder();
  Values values = site.Use(Operands(inputs.begin() + 1, inputs.end()));
  values.insert(values.begin(), *value);
  if (op == "GatherV2") values.push_back(builder.Int(node.attr("batch_dims").i()));
  return builder.Op(op, values, AttributesFor(FindOp(op), node, builder.workspace()));
}

}  // namespace graphd::runtime::tf_import
