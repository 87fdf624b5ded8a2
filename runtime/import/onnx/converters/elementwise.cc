// Arithmetic, comparisons, logic and casts.

#include <limits>
#include <tuple>

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/tensors.h"

namespace graphd::runtime::onnx_import {
namespace {

// An op of ours that takes the same inputs and means the same.
auto Same(std::string_view op, int num_inputs) {
  return [=](OnnxNode& node) -> Values {
    Values inputs;
    for (int i = 0; i < num_inputs; ++i) inputs.push_back(node.input(i));
    return {node.Op(op, inputs)};
  };
}

auto Unary(std::string_view op) { return Same(op, 1); }
auto Binary(std::string_view op) { return Same(op, 2); }

Value Fold(std::string_view op, OnnxNode& node) {
  const Values inputs = node.inputs();
  Value result = inputs[0];
  for (size_t i = 1; i < inputs.size(); ++i) result = node.Op(op, {result, inputs[i]});
  return result;
}

auto Variadic(std::string_view op) {
  return [=](OnnxNode& node) { return Values{Fold(op, node)}; };
}

Values Mean(OnnxNode& node) {
  return {Fold("AddV2", node) / static_cast<double>(node.inputs().size())};
}

// Integers round towards zero.
Values Div(OnnxNode& node) {
  return Binary(kFloats.contains(node.input(0).dtype()) ? "RealDiv" : "Div")(node);
}

Values Mod(OnnxNode& node) { return Binary(node.Flag("fmod") ? "TruncateMod" : "FloorMod")(node); }

bool SurvivesCast(Value value, DType dtype) {
  if (value.dtype() == dtype) return true;
  Builder& builder = value.builder();
  const Tensor* back = builder.Cast(builder.Cast(value, dtype), value.dtype()).constant();
  return back != nullptr && value.constant() != nullptr && Identical(*back, *value.constant());
}

// The exponent may be of another type than the base and the result.
Values Pow(OnnxNode& node) {
  const Value base = node.input(0);
  const Value exponent = node.input(1);
  const bool integral = kIntegers.contains(base.dtype()) && kIntegers.contains(exponent.dtype());
  DType common = integral ? DType::kInt64 : DType::kFloat64;
  if ((integral || kFloats.contains(base.dtype())) && SurvivesCast(exponent, base.dtype())) {
    common = base.dtype();
  }
  Builder& builder = node.builder();
  const Value power = node.Op("Pow", {builder.Cast(base, common), builder.Cast(exponent, common)});
  return {builder.Cast(power, base.dtype())};
}

// Where the bounds cross, the upper one wins; in ClipByValue the lower one would.
Values Clip(OnnxNode& node) {
  Value x = node.input(0);
  for (const auto& [index, name, op] :
       {std::tuple(1, "min", "Maximum"), std::tuple(2, "max", "Minimum")}) {
    if (const std::optional<Value> bound = node.InputSince(11, index, name)) {
      // At opset 11 PyTorch gives integers bounds of type float.
      x = node.Op(op, {x, node.builder().Cast(AsScalar(*bound), x.dtype())});
    }
  }
  return {x};
}

Values IsInf(OnnxNode& node) {
  const Value x = node.input(0);
  const bool negative = node.Flag("detect_negative", true);
  const bool positive = node.Flag("detect_positive", true);
  if (negative && positive) return {node.Op("IsInf", {x})};
  // Nothing equals NaN, which serves when neither sign is wanted.
  using Limits = std::numeric_limits<double>;
  const double wanted = positive   ? Limits::infinity()
                        : negative ? -Limits::infinity()
                                   : Limits::quiet_NaN();
  return {node.Op("Equal", {x, ScalarLike(x, wanted)})};
}

Values CastTo(OnnxNode& node, DType dtype) {
  node.Disregard("saturate");  // These two concern 8-bit floats alone.
  node.Disregard("round_mode");
  const Value x = node.input(0);
  Require((x.dtype() == DType::kString) == (dtype == DType::kString), kUnsupported,
          "casts to and from strings are not supported");
  return {node.builder().Cast(x, dtype)};
}

// Out of range, a count shifts all bits out, which takes two of TensorFlow's shifts.
Values BitShift(OnnxNode& node) {
  Require(node.has_attribute("direction"), kBadFile, "attribute 'direction' is missing");
  const auto op =
      node.Choice("direction", {"LEFT", "RIGHT"}) == "LEFT" ? "LeftShift" : "RightShift";
  const Value x = node.input(0);
  const Value count = node.input(1);
  Require(kIntegers.contains(x.dtype()), kTypeMismatch, "it takes integers, got {}", x.dtype());
  const Value width = ScalarLike(x, 8.0 * SizeOf(x.dtype()));
  const Value bits = Select(node.Op("Less", {count, ZeroLike(x)}), width, count);
  const Value beyond = CastLike(node.Op("GreaterEqual", {bits, width}), x);
  return {node.Op(op, {node.Op(op, {x, bits}), beyond})};
}

Values BitCast(OnnxNode& node) {
  return {node.Op("Bitcast", {node.input(0)}, {{"type", ElementType(node.Int("to"))}})};
}

// Input `index` of the node that computes `value`, if that is an `op`.
std::optional<Value> OperandOf(std::optional<Value> value, std::string_view op, int index = 0) {
  if (!value || value->endpoint().node->op->name != op) return std::nullopt;
  return Value(value->builder(), value->endpoint().node->inputs[index]);
}

// The axis, if `y` is log(sum(exp(x))) along one axis that it keeps.
std::optional<int64_t> LogSumExpAxis(Value x, Value y) {
  const std::optional<Value> sum = OperandOf(y, "Log");
  const std::optional<Value> exponent = OperandOf(OperandOf(sum, "Sum"), "Exp");
  if (!exponent || exponent->endpoint() != x.endpoint()) return std::nullopt;
  const auto axes = KnownInts(*OperandOf(sum, "Sum", 1));
  const bool keeps_axis = x.shape().has_rank() && x.shape().rank() == y.shape().rank();
  return keeps_axis && axes && axes->size() == 1 ? std::optional(axes->front()) : std::nullopt;
}

// Spelled out, a log-softmax takes four passes and loses the log-probabilities that are near 0.
Values Sub(OnnxNode& node) {
  const Value x = node.input(0);
  const Value y = node.input(1);
  const std::optional<int64_t> axis = LogSumExpAxis(x, y);
  if (!axis) return {x - y};
  return {SwapWithLastAxis(node.Op("LogSoftmax", {SwapWithLastAxis(x, *axis)}), *axis)};
}

}  // namespace

std::vector<Converter> ElementwiseConverters() {
  return {
      {"Abs", Unary("Abs"), kWidened},
      {"Acos", Unary("Acos"), kWidened},
      {"Acosh", Unary("Acosh"), kWidened},
      {"Add", Binary("AddV2"), kWidened},
      {"And", Binary("LogicalAnd")},
      {"BitCast", BitCast},
      {"Asin", Unary("Asin"), kWidened},
      {"Asinh", Unary("Asinh"), kWidened},
      {"Atan", Unary("Atan"), kWidened},
      {"Atanh", Unary("Atanh"), kWidened},
      {"BitShift", BitShift},
      {"BitwiseAnd", Binary("BitwiseAnd")},
      {"BitwiseNot", Unary("Invert")},
      {"BitwiseOr", Binary("BitwiseOr")},
      {"BitwiseXor", Binary("BitwiseXor")},
      {"Cast", [](OnnxNode& node) { return CastTo(node, ElementType(node.Int("to"))); }},
      {"CastLike", [](OnnxNode& node) { return CastTo(node, node.input(1).dtype()); }},
      {"Ceil", Unary("Ceil")},
      {"Clip", Clip},
      {"Cos", Unary("Cos"), kWidened},
      {"Cosh", Unary("Cosh"), kWidened},
      {"Div", Div, kWidened},
      {"Equal", Binary("Equal")},
      {"Erf", Unary("Erf"), kWidened},
      {"Exp", Unary("Exp"), kWidened},
      {"Expm1", Unary("Expm1"), kWidened},
      {"Floor", Unary("Floor")},
      {"Greater", Binary("Greater")},
      {"GreaterOrEqual", Binary("GreaterEqual")},
      {"IsInf", IsInf},
      {"IsNaN", Unary("IsNan")},
      {"Less", Binary("Less")},
      {"LessOrEqual", Binary("LessEqual")},
      {"Log", Unary("Log"), kWidened},
      {"Log1p", Unary("Log1p"), kWidened},
      {"Max", Variadic("Maximum")},
      {"Mean", Mean, kWidened},
      {"Min", Variadic("Minimum")},
      {"Mod", Mod},
      {"Mul", Binary("Mul"), kWidened},
      {"Neg", Unary("Neg"), kWidened},
      {"Not", Unary("LogicalNot")},
      {"Or", Binary("LogicalOr")},
      {"Pow", Pow, kWidened},
      {"Reciprocal", Unary("Reciprocal"), kWidened},
      {"Relu", Unary("Relu"), kWidened},
      {"Round", Unary("Round")},
      {"Sigmoid", Unary("Sigmoid"), kWidened},
      {"Sign", Unary("Sign")},
      {"Sin", Unary("Sin"), kWidened},
      {"Softplus", Unary("Softplus"), kWidened},
      {"Sinh", Unary("Sinh"), kWidened},
      {"Sqrt", Unary("Sqrt"), kWidened},
      {"Sub", Sub, kWidened},
      {"Sum", Variadic("AddV2"), kWidened},
      {"Tan", Unary("Tan"), kWidened},
      {"Tanh", Unary("Tanh"), kWidened},
      {"Where", Same("SelectV2", 3), kWidened},
      {"Xor", Binary("NotEqual")},
  };
}

}  // namespace graphd::runtime::onnx_import
