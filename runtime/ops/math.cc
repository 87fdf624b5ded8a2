// Element-wise functions of one tensor, activations among them.

#include "runtime/graph/builder.h"
#include "runtime/ops/elementwise.h"

namespace graphd::runtime {
namespace {

using enum kernels::UnaryFn;

constexpr TypeSet kSignedNumbers = kSignedIntegers | kFloats;
// Widening makes every integer type but uint64 a signed one.
constexpr TypeSet kRectifiable =
    kSignedNumbers | TypeSet{DType::kUInt8, DType::kUInt16, DType::kUInt32};

const Attr<double> kAlpha{"alpha", 0.2};
const Attr<bool> kApproximate{"approximate", false};

OpDef RoundOp() {
  OpDef op = UnaryOp("Round", "The nearest integer; from a half, the even one.", kNumbers, kRound);
  op.kernel = [](KernelContext& context) {
    if (kFloats.contains(context.input(0).dtype())) return ApplyLoop(context);
    context.SetOutput(0, context.TakeInput(0));
  };
  op.loop = [loop = op.loop](const Node& node) {
    return kFloats.contains(node.InputType(0)) ? loop(node) : kernels::MapLoop();
  };
  return op;
}

std::vector<Value> ExpandLeakyRelu(Expansion& expansion) {
  // TensorFlow's attributes are floats, whatever the type of the tensor.
  const auto alpha = static_cast<float>(expansion.attr(kAlpha));
  const Value x = expansion.input(0);
  return {expansion.builder().Op("_LeakyRelu", {x, ScalarLike(x, alpha)})};
}

kernels::MapLoop GeluLoop(const Node& node) {
  return FindLoop(node.attr(kApproximate) ? kGeluTanh : kGelu, node.InputType(0));
}

const RegisterOps kOps{
    UnaryOp("Neg", "-x.", kSignedNumbers, kNeg, kWidensFloats),
    UnaryOp("Abs", "The absolute value.", kSignedNumbers, kAbs, kWidensFloats),
    UnaryOp("Sign", "-1, 0 or 1, or NaN for NaN.", kSignedNumbers, kSign, kWidensFloats),
    {.name = "Square",
     .doc = "x * x.",
     .inputs = {{"x", kNumbers}},
     .expand = [](Expansion& square) { return std::vector{square.input(0) * square.input(0)}; }},
    UnaryOp("Sqrt", "The square root.", kFloats, kSqrt),
    UnaryOp("Rsqrt", "1 / sqrt(x).", kFloats, kRsqrt),
    UnaryOp("Reciprocal", "1 / x.", kFloats, kReciprocal),
    UnaryOp("Exp", "e to the power of x.", kFloats, kExp),
    UnaryOp("Expm1", "exp(x) - 1, accurate near 0.", kFloats, kExpm1),
    UnaryOp("Log", "The natural logarithm.", kFloats, kLog),
    UnaryOp("Log1p", "log(1 + x), accurate near 0.", kFloats, kLog1p),
    UnaryOp("Sin", "The sine.", kFloats, kSin),
    UnaryOp("Cos", "The cosine.", kFloats, kCos),
    UnaryOp("Tan", "The tangent.", kFloats, kTan),
    UnaryOp("Tanh", "The hyperbolic tangent.", kFloats, kTanh),
    UnaryOp("Erf", "The error function.", kFloats, kErf),
    UnaryOp("Floor", "Rounds down.", kFloats, kFloor),
    UnaryOp("Ceil", "Rounds up.", kFloats, kCeil),
    RoundOp(),
    UnaryOp("Sigmoid", "1 / (1 + exp(-x)).", kFloats, kSigmoid),
    UnaryOp("Relu", "max(x, 0).", kRectifiable, kRelu, kWidensFloats),
    UnaryOp("Relu6", "min(max(x, 0), 6).", kRectifiable, kRelu6),
    UnaryOp("Elu", "exp(x) - 1 where x is negative, and otherwise x.", kFloats, kElu),
    UnaryOp("Softplus", "log(1 + exp(x)).", kFloats, kSoftplus),
    {.name = "LeakyRelu",
     .doc = "x where it is positive, and otherwise alpha * x.",
     .inputs = {{"x", kFloats}},
     .attrs = {&kAlpha},
     .expand = ExpandLeakyRelu},
    BinaryOp("_LeakyRelu", "LeakyRelu with the slope y.", kFloats, kernels::BinaryFn::kLeakyRelu),
    {.name = "Gelu",
     .doc = "x * (1 + erf(x / sqrt(2))) / 2, or if `approximate` its usual form with tanh.",
     .inputs = {{"x", kFloats, kElementwise}},
     .attrs = {&kApproximate},
     .traits = kWidens,
     .infer = LikeFirstInput,
     .kernel = ApplyLoop,
     .loop = GeluLoop},
};

}  // namespace
}  // namespace graphd::runtime
