#include "runtime/plan/list_products.h"

namespace graphd::runtime {
namespace {

bool IsProduct(const Node& node) {
  return node.Is("MatMul") || node.Is("BatchMatMulV2") || node.Is("_FusedMatMul") ||
         node.Is("ByteMatMul");
}

// The value whose memory this one is most likely a view of.
Endpoint Viewed(Endpoint value) {
  const auto is_view = [](const Node& node) {
    return node.Is("Transpose") || node.Is("Reshape") || node.Is("EnsureShape") ||
           node.Is("Identity");
  };
  while (is_view(*value.node)) value = value.node->inputs[0];
  return value;
}

}  // namespace

void ListProducts(Plan& plan) {
  for (Step& step : plan.steps) {
    if (!IsProduct(*step.node)) continue;
    step.product = static_cast<int>(plan.products.size());
    ProductOperands& operands = plan.products.emplace_back();
    for (const int input : {0, 1}) {
      const Endpoint source = Viewed(step.node->inputs[input]);
      if (source.node->Is("Const")) operands.constants.push_back(source.constant());
      if (source.node->id < std::ssize(plan.feeds)) operands.feeds.push_back(source.node->id);
    }
  }
}

}  // namespace graphd::runtime
