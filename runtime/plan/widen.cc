#include "runtime/plan/widen.h"

#include "runtime/graph/inference.h"

namespace graphd::runtime {
namespace {

bool SharesType(const Node& node, int input) {
  return (node.op->ArgAt(input, static_cast<int>(node.inputs.size())).flags & kT) != 0;
}

std::optional<DType> WiderThan(DType dtype) {
  using enum DType;
  if (TypeSet{kFloat16, kBFloat16}.contains(dtype)) return kFloat32;
  if (TypeSet{kInt8, kInt16, kUInt8, kUInt16}.contains(dtype)) return kInt32;
  if (dtype == kUInt32) return kInt64;
  return std::nullopt;
}

}  // namespace

std::optional<DType> WideTypeFor(const Node& node) {
  if (!node.op->Has(kWidens)) return std::nullopt;
  for (int i = 0; i < std::ssize(node.inputs); ++i) {
    if (SharesType(node, i)) return WiderThan(node.inputs[i].type().dtype);
  }
  return std::nullopt;
}

std::vector<Value> Widen(Builder& builder, Node node, DType wide) {
  InferNode(node, builder.workspace());
  std::vector<Value> inputs;
  for (int i = 0; i < std::ssize(node.inputs); ++i) {
    const Value input(builder, node.inputs[i]);
    inputs.push_back(SharesType(node, i) ? builder.Cast(input, wide) : input);
  }
  NamedAttrs attrs;
  for (size_t i = 0; i < node.attrs.size(); ++i) {
    attrs.emplace_back(node.op->attrs[i]->name, node.attrs[i]);
  }
  std::vector<Value> outputs = builder.MultiOp(node.op->name, inputs, std::move(attrs));
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] = builder.Cast(outputs[i], node.outputs[i].dtype);
  }
  return outputs;
}

}  // namespace graphd::runtime
