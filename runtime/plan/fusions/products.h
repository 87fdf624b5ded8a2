#pragma once

#include <optional>

#include "runtime/plan/fusions/rewriter.h"

namespace graphd::runtime {

// A MatMul or BatchMatMulV2 of floats, as a fused op takes it over.
struct ProductNode {
  Endpoints operands;
  bool transpose_a;
  bool transpose_b;
  std::string node;  // Its name and op, as the client wrote them.
  std::string op;

  NamedAttrs AttributesAnd(NamedAttrs others) const;
};

// The product that computes `value`, if nothing else uses it.
std::optional<ProductNode> SoleProduct(const Rewriter& rewriter, Endpoint value);
// The product that `node` is, if any.
std::optional<ProductNode> AsProduct(const Node& node);

}  // namespace graphd::runtime
