#include "runtime/ops/variable_rules.h"

#include "runtime/ops/array_rules.h"

namespace graphd::runtime {

void CheckHeldType(DType held, DType expected) {
  Require(held == expected, kTypeMismatch, "the variable holds {}, not {}", held, expected);
}

void CheckHeldShape(const Shape& held, const Shape& expected) {
  Require(Merge(held, expected).has_value(), kShapeMismatch, "the variable has shape {}, not {}",
          held, expected);
}

TensorType Held(const InferContext& context, DType fallback) {
  const DType stated =
      context.attr(kHeldType) == kAsHeld ? fallback : TypeAttr(context, kHeldType, kValues);
  if (const auto& held = context.declared(0).held) {
    if (stated != kAsHeld) CheckHeldType(held->dtype, stated);
    return *held;
  }
  Require(stated != kAsHeld, kBadAttribute,
          "attribute 'dtype' is missing, and the variable's type is not known here");
  return {stated, Shape::UnknownRank()};
}

Shape ShapeForUpdate(const InferContext& context) {
  const DType given = context.dtype(context.num_inputs() - 1);
  const TensorType held = Held(context, given);
  CheckHeldType(held.dtype, given);
  return held.shape;
}

}  // namespace graphd::runtime
