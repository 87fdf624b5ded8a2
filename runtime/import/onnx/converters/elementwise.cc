// Arithmetic, comparisons, logic and casts.

#include <limits>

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
  for (const auto& [index, op] : {std::pair(1, "Maximum"), std::pair(2, "Minimum")}) {
    if (const std::optional<Value> bound = node.optional_input(index)) {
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

}  // namespace

std::vector<Converter> ElementwiseConverters() {
  return {
      {"Abs", Unary("Abs")},
      {"Add", Binary("AddV2")},
      {"And", Binary("LogicalAnd")},
      {"BitwiseAnd", Binary("BitwiseAnd")},
      {"BitwiseOr", Binary("BitwiseOr")},
      {"BitwiseXor", Binary("BitwiseXor")},
      {"Cast", [](OnnxNode& node) { return CastTo(node, ElementType(node.Int("to"))); }},
      {"CastLike", [](OnnxNode& node) { return CastTo(node, node.input(1).dtype()); }},
      {"Ceil", Unary("Ceil")},
      {"Clip", Clip},
      {"Cos", Unary("Cos")},
      {"Div", Div},
      {"Equal", Binary("Equal")},
      {"Erf", Unary("Erf")},
      {"Exp", Unary("Exp")},
      {"Expm1", Unary("Expm1")},
      {"Floor", Unary("Floor")},
      {"Greater", Binary("Greater")},
      {"GreaterOrEqual", Binary("GreaterEqual")},
      {"IsInf", IsInf},
      {"IsNaN", Unary("IsNan")},
      {"Less", Binary("Less")},
      {"LessOrEqual", Binary("LessEqual")},
      {"Log", Unary("Log")},
      {"Log1p", Unary("Log1p")},
      {"Max", Variadic("Maximum")},
      {"Mean", Mean},
      {"Min", Variadic("Minimum")},
      {"Mod", Mod},
      {"Mul", Binary("Mul")},
      {"Neg", Unary("Neg")},
      {"Not", Unary("LogicalNot")},
      {"Or", Binary("LogicalOr")},
      {"Pow", Pow},
      {"Reciprocal", Unary("Reciprocal")},
      {"Relu", Unary("Relu")},
      {"Round", Unary("Round")},
      {"Sigmoid", Unary("Sigmoid")},
      {"Sign", Unary("Sign")},
      {"Sin", Unary("Sin")},
      {"Softplus", Unary("Softplus")},
      {"Sqrt", Unary("Sqrt")},
      {"Sub", Binary("Sub")},
      {"Sum", Variadic("AddV2")},
      {"Tan", Unary("Tan")},
      {"Tanh", Unary("Tanh")},
      {"Where", Same("SelectV2", 3)},
      {"Xor", Binary("NotEqual")},
  };
}

}  // namespace graphd::runtime::onnx_import
