#include "runtime/plan/fusions/products.h"

namespace graphd::runtime {

NamedAttrs ProductNode::AttributesAnd(NamedAttrs others) const {
  others.emplace_back("transpose_a", transpose_a);
  others.emplace_back("transpose_b", transpose_b);
  others.emplace_back("product_node", node);
  others.emplace_back("product_op", op);
  return others;
}

std::optional<ProductNode> SoleProduct(const Rewriter& rewriter, Endpoint value) {
  const Node* node = rewriter.SoleProducer(value, value.node->op->name);
  return node != nullptr ? AsProduct(*node) : std::nullopt;
}

std::optional<ProductNode> AsProduct(const Node& node) {
  const bool batched = node.Is("BatchMatMulV2");
  if (!batched && !node.Is("MatMul")) return std::nullopt;
  if (!kFloats.contains(node.outputs[0].dtype)) return std::nullopt;
  // The fused ops take any rank, and so would let through what a MatMul must refuse.
  if (!batched &&
      !(node.inputs[0].type().shape.has_rank() && node.inputs[1].type().shape.has_rank())) {
    return std::nullopt;
  }
  return ProductNode{node.inputs, std::get<bool>(node.AttrNamed(batched ? "adj_x" : "transpose_a")),
                     std::get<bool>(node.AttrNamed(batched ? "adj_y" : "transpose_b")), node.name,
                     std::string(node.written_op->name)};
}

}  // namespace graphd::runtime
