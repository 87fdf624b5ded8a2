// Element-wise functions that are a few steps of the basic ones, and their gradients.

#include "runtime/kernels/elementwise/special_loops.h"
#include "runtime/ops/elementwise.h"
#include "runtime/ops/spelled.h"

namespace graphd::runtime {
namespace {

const Attr<double> kTolerance{"tolerance", 1e-5};

Value UnlessZero(Value guard, Value result) {
  return Select(Apply("Equal", {guard, ZeroLike(guard)}), ZeroLike(result), result);
}

Value MulNoNan(Value x, Value y) { return UnlessZero(y, x * y); }
Value Xdivy(Value x, Value y) { return UnlessZero(x, x / y); }
Value Xlogy(Value x, Value y) { return UnlessZero(x, x * Apply("Log", {y})); }
Value Xlog1py(Value x, Value y) { return UnlessZero(x, x * Apply("Log1p", {y})); }

Value TanhGrad(Value y, Value dy) { return dy * (1 - y * y); }
Value SigmoidGrad(Value y, Value dy) { return dy * y * (1 - y); }
Value SqrtGrad(Value y, Value dy) { return dy * 0.5 / y; }
Value RsqrtGrad(Value y, Value dy) { return dy * -0.5 * y * (y * y); }
Value ReciprocalGrad(Value y, Value dy) { return -dy * y * y; }

OpDef GradientOp(std::string_view name, std::string_view doc, Value (*function)(Value, Value)) {
  return SpelledOp(name, doc, function, kFloats, {"y", "dy"});
}

Value Invert(Value x) { return Apply("BitwiseXor", {x, CastLike(x.builder().Int(-1), x)}); }

Value Shift(std::string_view op, Value x, Value count) {
  const Value most = ScalarLike(x, 8.0 * SizeOf(x.dtype()) - 1);
  return Apply(op, {x, Apply("ClipByValue", {count, ZeroLike(x), most})});
}

OpDef UncheckedShiftOp(std::string_view name, kernels::Shift shift) {
  return {.name = name,
          .doc = "A shift by a count that lies within the width of the type.",
          .inputs = {{"x", kIntegers, kElementwise}, {"y", kIntegers, kElementwise}},
          .traits = kWidens,
          .infer = [](InferContext& rule) { rule.AddOutput(rule.dtype(0), BroadcastShape(rule)); },
          .kernel = ApplyLoop,
          .loop = [shift](const Node& node) { return FindLoop(shift, node.InputType(0)); }};
}

std::vector<Value> ExpandApproximateEqual(Expansion& expansion) {
  const Value x = expansion.input(0);
  // TensorFlow's attributes are floats, whatever the type of the tensor.
  const auto tolerance = static_cast<float>(expansion.attr(kTolerance));
  // Unlike a subtraction, AddN does not broadcast.
  const Value difference = Apply("AddN", {x, -expansion.input(1)});
  return {Apply("LessEqual", {Apply("Abs", {difference}), ScalarLike(x, tolerance)})};
}

const RegisterOps kOps{
    SpelledOp("Inv", "The same as Reciprocal.", [](Value x) { return Apply("Reciprocal", {x}); }),
    SpelledOp("Rint", "Round, for floats.", [](Value x) { return Apply("Round", {x}); }),
    SpelledOp("MulNoNan", "x * y, or 0 where y is 0.", MulNoNan),
    SpelledOp("Xdivy", "x / y, or 0 where x is 0.", Xdivy),
    SpelledOp("Xlogy", "x * log(y), or 0 where x is 0.", Xlogy),
    SpelledOp("Xlog1py", "x * log(1 + y), or 0 where x is 0.", Xlog1py),
    GradientOp("TanhGrad", "The gradient of Tanh, from its result y.", TanhGrad),
    GradientOp("SigmoidGrad", "The gradient of Sigmoid, from its result y.", SigmoidGrad),
    GradientOp("SqrtGrad", "The gradient of Sqrt, from its result y.", SqrtGrad),
    GradientOp("RsqrtGrad", "The gradient of Rsqrt, from its result y.", RsqrtGrad),
    GradientOp("ReciprocalGrad", "The gradient of Reciprocal, from its result y.", ReciprocalGrad),
    GradientOp("InvGrad", "The same as ReciprocalGrad.", ReciprocalGrad),
    SpelledOp("Invert", "~x.", Invert, kIntegers),
    SpelledOp(
        "LeftShift", "x << y, with y held below the width of the type.",
        [](Value x, Value y) { return Shift("_LeftShift", x, y); }, kIntegers),
    SpelledOp(
        "RightShift", "x >> y, with y held below the width of the type.",
        [](Value x, Value y) { return Shift("_RightShift", x, y); }, kIntegers),
    UncheckedShiftOp("_LeftShift", kernels::Shift::kLeft),
    UncheckedShiftOp("_RightShift", kernels::Shift::kRight),
    {.name = "ApproximateEqual",
     .doc = "|x - y| <= tolerance, for tensors of one shape.",
     .inputs = {{"x", kFloats, kT}, {"y", kFloats, kT}},
     .attrs = {&kTolerance},
     .expand = ExpandApproximateEqual},
};

}  // namespace
}  // namespace graphd::runtime
