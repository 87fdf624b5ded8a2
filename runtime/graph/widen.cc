#include "runtime/graph/widen.h"

#include "runtime/graph/inference.h"
#include "runtime/kernels/elementwise/cast.h"

namespace graphd::runtime {
namespace {

bool SharesType(const Node& node, int input) {
  return (node.op->ArgAt(input, static_cast<int>(node.inputs.size())).flags & kT) != 0;
}

}  // namespace

std::optional<DType> WideTypeFor(const Node& node) {
  if (!node.op->Has(kWidens)) return std::nullopt;
  for (int i = 0; i < std::ssize(node.inputs); ++i) {
    if (!SharesType(node, i)) continue;
    const DType dtype = node.inputs[i].type().dtype;
    if (node.op->Has(kTakesNarrowIntegers) && !kFloats.contains(dtype)) continue;
    if (kernels::WideType(dtype) != dtype) return kernels::WideType(dtype);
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
