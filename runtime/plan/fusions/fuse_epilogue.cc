#include "runtime/plan/fusions/fuse_epilogue.h"

#include <string>

#include "runtime/plan/fusions/patterns.h"
#include "runtime/plan/fusions/products.h"

namespace graphd::runtime {
namespace {

// A product and the steps that it has absorbed so far. It absorbs one more at each node.
struct Chain {
  ProductNode product;
  Endpoints addends;
  bool has_bias = false;
  std::string activation;

  bool has_residual() const { return addends.size() > (has_bias ? 1 : 0); }
};

std::optional<Chain> ChainBehind(const Rewriter& rewriter, Endpoint value) {
  if (const auto product = SoleProduct(rewriter, value)) return Chain{*product};
  const Node* fused = rewriter.SoleProducer(value, "_FusedMatMul");
  if (fused == nullptr) return std::nullopt;
  const auto addends = fused->inputs.begin() + 2;
  return Chain{
      {Endpoints(fused->inputs.begin(), addends), std::get<bool>(fused->AttrNamed("transpose_a")),
       std::get<bool>(fused->AttrNamed("transpose_b")),
       std::get<std::string>(fused->AttrNamed("product_node")),
       std::get<std::string>(fused->AttrNamed("product_op"))},
      Endpoints(addends, fused->inputs.end()),
      std::get<bool>(fused->AttrNamed("has_bias")),
      std::get<std::string>(fused->AttrNamed("activation"))};
}

std::optional<Chain> WithAddend(const Rewriter& rewriter, Endpoint value, Endpoint addend) {
  std::optional<Chain> chain = ChainBehind(rewriter, value);
  if (!chain || chain->has_residual()) return std::nullopt;
  if (chain->activation.empty()) chain->has_bias = true;
  chain->addends.push_back(addend);
  return chain;
}

std::optional<Chain> WithActivation(const Rewriter& rewriter, Endpoint value,
                                    std::string_view activation) {
  std::optional<Chain> chain = ChainBehind(rewriter, value);
  if (!chain || chain->has_residual() || !chain->activation.empty()) return std::nullopt;
  chain->activation = activation;
  return chain;
}

// Unlike an addition, BiasAdd broadcasts no channels; so they must be known to agree.
bool AddsAlongRows(const Node& bias_add) {
  const Shape& value = bias_add.inputs[0].type().shape;
  const Shape& bias = bias_add.inputs[1].type().shape;
  return std::get<std::string>(bias_add.AttrNamed("data_format")) == "NHWC" && value.has_rank() &&
         bias.is_known() && value.dims().back() == bias[0];
}

std::optional<Chain> ChainEndingAt(const Rewriter& rewriter, const Node& last) {
  if (last.Is("AddV2")) {
    return InEitherOrder(&last, [&](Endpoint a, Endpoint b) { return WithAddend(rewriter, a, b); });
  }
  if (last.Is("BiasAdd") && AddsAlongRows(last)) {
    return WithAddend(rewriter, last.inputs[0], last.inputs[1]);
  }
  if (last.Is("Gelu") && std::get<bool>(last.AttrNamed("approximate"))) {
    return WithActivation(rewriter, last.inputs[0], "GeluTanh");
  }
  if (last.Is("Gelu") || last.Is("Relu") || last.Is("Tanh") || last.Is("Sigmoid")) {
    return WithActivation(rewriter, last.inputs[0], last.op->name);
  }
  return std::nullopt;
}

}  // namespace

void FuseEpilogue(Rewriter& rewriter, const Node& last) {
  const std::optional<Chain> chain = ChainEndingAt(rewriter, last);
  if (!chain) return;
  Endpoints inputs = chain->product.operands;
  inputs.insert(inputs.end(), chain->addends.begin(), chain->addends.end());
  rewriter.Replace("_FusedMatMul", std::move(inputs),
                   chain->product.AttributesAnd(
                       {{"has_bias", chain->has_bias}, {"activation", chain->activation}}));
}

}  // namespace graphd::runtime
