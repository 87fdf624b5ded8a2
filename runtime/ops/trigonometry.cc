// Inverse trigonometric and hyperbolic functions, in forms that neither cancel nor overflow early.

#include <numbers>

#include "runtime/ops/spelled.h"

namespace graphd::runtime {
namespace {

Value OtherLeg(Value x) { return Apply("Sqrt", {(1 - x) * (x + 1)}); }

Value Asin(Value x) { return Apply("Atan2", {x, OtherLeg(x)}); }
Value Acos(Value x) { return Apply("Atan2", {OtherLeg(x), x}); }
Value Atan(Value x) { return Apply("Atan2", {x, ScalarLike(x, 1)}); }

// exp(|x|) / 2
Value HalfExp(Value x) {
  const Value root = Apply("Exp", {Apply("Abs", {x}) * 0.5});
  return root * 0.5 * root;
}

Value Sinh(Value x) {
  return Apply("Sign", {-x}) * Apply("Expm1", {Apply("Abs", {x}) * -2}) * HalfExp(x);
}

Value Cosh(Value x) { return (Apply("Exp", {Apply("Abs", {x}) * -2}) + 1) * HalfExp(x); }

Value Asinh(Value x) {
  constexpr double kDwarfsOne = 1e9;
  const Value size = Apply("Abs", {x});
  const Value near = Apply("Log1p", {size + x * x / (Apply("Sqrt", {x * x + 1}) + 1)});
  const Value far = Apply("Log", {size}) + std::numbers::ln2;
  return Apply("Sign", {x}) * Select(Apply("Less", {size, ScalarLike(x, kDwarfsOne)}), near, far);
}

Value Acosh(Value x) { return Asinh(Apply("Sqrt", {(x - 1) * 0.5})) * 2; }
Value Atanh(Value x) { return (Apply("Log1p", {x}) - Apply("Log1p", {-x})) * 0.5; }

const RegisterOps kOps{
    SpelledOp("Asin", "The arc sine.", Asin),
    SpelledOp("Acos", "The arc cosine.", Acos),
    SpelledOp("Atan", "The arc tangent.", Atan),
    SpelledOp("Sinh", "The hyperbolic sine.", Sinh),
    SpelledOp("Cosh", "The hyperbolic cosine.", Cosh),
    SpelledOp("Asinh", "The inverse hyperbolic sine.", Asinh),
    SpelledOp("Acosh", "The inverse hyperbolic cosine.", Acosh),
    SpelledOp("Atanh", "The inverse hyperbolic tangent.", Atanh),
};

}  // namespace
}  // namespace graphd::runtime
