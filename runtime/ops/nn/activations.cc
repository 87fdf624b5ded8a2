// The activations that have no loop of their own, and the gradients of all.

#include "runtime/ops/nn/checks.h"

namespace graphd::runtime {
namespace {

constexpr double kSeluScale = 1.0507009873554804934193349852946;
constexpr double kSeluScaleTimesAlpha = 1.7580993408473768599402175208123;

const Attr<double> kAlpha{"alpha", 0.2};

Value Compare(std::string_view op, Value x, double bound) {
  return x.builder().Op(op, {x, ScalarLike(x, bound)});
}

// A product, so that a gradient which is not finite stays so.
Value Masked(Value gradient, Value mask) {
  return gradient * gradient.builder().Cast(mask, gradient.dtype());
}

Value Selu(Value x) {
  return Select(Compare("Less", x, 0), x.builder().Op("Expm1", {x}) * kSeluScaleTimesAlpha,
                x * kSeluScale);
}

Value OnePlusAbs(Value x) { return x.builder().Op("Abs", {x}) + 1; }
Value Softsign(Value x) { return x / OnePlusAbs(x); }

Value ReluGradient(const Expansion&, Value g, Value x) {
  return Masked(g, Compare("Greater", x, 0));
}

Value Relu6Gradient(const Expansion&, Value g, Value x) {
  return Masked(g, x.builder().Op("LogicalAnd", {Compare("Greater", x, 0), Compare("Less", x, 6)}));
}

Value LeakyReluGradient(const Expansion& expansion, Value g, Value x) {
  return Select(Compare("Greater", x, 0), g, g * static_cast<float>(expansion.attr(kAlpha)));
}

Value EluGradient(const Expansion&, Value g, Value y) {
  return Select(Compare("Less", y, 0), g * (y + 1), g);
}

Value SeluGradient(const Expansion&, Value g, Value y) {
  return g * Select(Compare("Less", y, 0), y + kSeluScaleTimesAlpha, ScalarLike(y, kSeluScale));
}

Value SoftplusGradient(const Expansion&, Value g, Value x) {
  return g * x.builder().Op("Sigmoid", {x});
}

Value SoftsignGradient(const Expansion&, Value g, Value x) {
  const Value divisor = OnePlusAbs(x);
  return g / (divisor * divisor);
}

OpDef GradientOp(std::string_view name, Arg at, decltype(ReluGradient)* formula,
                 std::vector<const AttrSpec*> attrs = {}) {
  return {.name = name,
          .doc = "`gradients` times the slope of the activation.",
          .inputs = {{"gradients", at.types, kT}, at},
          .outputs = {"backprops"},
          .attrs = std::move(attrs),
          .expand = [formula](Expansion& expansion) {
            const Value x = expansion.input(1);
            const Value g = ShapedLike(expansion.input(0), x);
            const Value result = formula(expansion, WidenFloat(g), WidenFloat(x));
            return std::vector{expansion.builder().Cast(result, x.dtype())};
          }};
}

constexpr Arg kAtAnyInput{"features", kNumbers, kT};
constexpr Arg kAtInput{"features", kFloats, kT};
constexpr Arg kAtOutput{"outputs", kFloats, kT};

const RegisterOps kOps{
    SpelledOp("Selu", "1.758 (exp(x) - 1) where x is negative, and otherwise 1.051 x.", Selu),
    SpelledOp("Softsign", "x / (1 + |x|).", Softsign),
    GradientOp("ReluGrad", kAtAnyInput, ReluGradient),
    GradientOp("Relu6Grad", kAtAnyInput, Relu6Gradient),
    GradientOp("LeakyReluGrad", kAtInput, LeakyReluGradient, {&kAlpha}),
    GradientOp("EluGrad", kAtOutput, EluGradient),
    GradientOp("SeluGrad", kAtOutput, SeluGradient),
    GradientOp("SoftplusGrad", kAtInput, SoftplusGradient),
    GradientOp("SoftsignGrad", kAtInput, SoftsignGradient),
};

}  // namespace
}  // namespace graphd::runtime
