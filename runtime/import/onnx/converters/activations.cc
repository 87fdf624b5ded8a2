// Activation functions that are more than one op of ours under another name.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"

namespace graphd::runtime::onnx_import {
namespace {

Value WhereNegative(Value x, Value then) {
  return Select(x.builder().Op("Less", {x, ScalarLike(x, 0)}), then, x);
}

Value Ramp(Value x, double slope, double offset) {
  return x.builder().Op("ClipByValue", {x * slope + offset, ScalarLike(x, 0), ScalarLike(x, 1)});
}

Value Gelu(OnnxNode& node, Value x) {
  const bool approximate = node.Choice("approximate", {"none", "tanh"}) == "tanh";
  return node.Op("Gelu", {x}, {{"approximate", approximate}});
}

Value Elu(OnnxNode& node, Value x) {
  return WhereNegative(x, node.Op("Expm1", {x}) * node.Float("alpha", 1));
}

Value HardSigmoid(OnnxNode& node, Value x) {
  return Ramp(x, node.Float("alpha", 0.2F), node.Float("beta", 0.5F));
}

Value HardSwish(OnnxNode&, Value x) { return x * Ramp(x, 1.0 / 6, 0.5); }

Value LeakyRelu(OnnxNode& node, Value x) {
  return node.Op("LeakyRelu", {x}, {{"alpha", node.Float("alpha", 0.01F)}});
}

Value Mish(OnnxNode& node, Value x) { return x * node.Op("Tanh", {node.Op("Softplus", {x})}); }

Value PRelu(OnnxNode& node, Value x) { return WhereNegative(x, x * node.input(1)); }

Value Softsign(OnnxNode& node, Value x) { return x / (node.Op("Abs", {x}) + 1); }

Value Swish(OnnxNode& node, Value x) {
  return x * node.Op("Sigmoid", {x * node.Float("alpha", 1)});
}

auto Activation(Value (*function)(OnnxNode&, Value)) {
  return [=](OnnxNode& node) { return Values{function(node, node.input(0))}; };
}

Value Celu(OnnxNode& node, Value x) {
  const double alpha = node.Float("alpha", 1);
  return WhereNegative(x, node.Op("Expm1", {x / alpha}) * alpha);
}

Value Selu(OnnxNode& node, Value x) {
  const Value negative = node.Op("Expm1", {x}) * node.Float("alpha", 1.6732632F);
  return WhereNegative(x, negative) * node.Float("gamma", 1.050701F);
}

Value ThresholdedRelu(OnnxNode& node, Value x) {
  return Select(node.Op("Greater", {x, ScalarLike(x, node.Float("alpha", 1))}), x, ZeroLike(x));
}

Value Shrink(OnnxNode& node, Value x) {
  const Value real = kFloats.contains(x.dtype()) ? x : node.builder().Cast(x, DType::kFloat64);
  const Value bound = ScalarLike(real, node.Float("lambd", 0.5F));
  const double bias = node.Float("bias", 0);
  const Value upper = Select(node.Op("Greater", {real, bound}), real - bias, ZeroLike(real));
  return CastLike(Select(node.Op("Less", {real, -bound}), real + bias, upper), x);
}

Value GeGlu(OnnxNode& node, Value x) { return Gelu(node, x) * node.input(1); }

Value SwiGlu(OnnxNode& node, Value x) { return Swish(node, x) * node.input(1); }

}  // namespace

std::vector<Converter> ActivationConverters() {
  return {
      {"Celu", Activation(Celu), kWidened},
      {"Elu", Activation(Elu), kWidened},
      {"GeGLU", Activation(GeGlu), kWidened},
      {"Gelu", Activation(Gelu), kWidened},
      {"HardSigmoid", Activation(HardSigmoid), kWidened},
      {"HardSwish", Activation(HardSwish), kWidened},
      {"LeakyRelu", Activation(LeakyRelu), kWidened},
      {"Mish", Activation(Mish), kWidened},
      {"PRelu", Activation(PRelu), kWidened},
      {"Selu", Activation(Selu), kWidened},
      {"Shrink", Activation(Shrink)},
      {"Softsign", Activation(Softsign), kWidened},
      {"SwiGLU", Activation(SwiGlu), kWidened},
      {"Swish", Activation(Swish), kWidened},
      {"ThresholdedRelu", Activation(ThresholdedRelu)},
  };
}

}  // namespace graphd::runtime::onnx_import
