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

}  // namespace

std::vector<Converter> ActivationConverters() {
  return {
      {"Elu", Activation(Elu)},
      {"Gelu", Activation(Gelu)},
      {"HardSigmoid", Activation(HardSigmoid)},
      {"HardSwish", Activation(HardSwish)},
      {"LeakyRelu", Activation(LeakyRelu)},
      {"Mish", Activation(Mish)},
      {"PRelu", Activation(PRelu)},
      {"Softsign", Activation(Softsign)},
      {"Swish", Activation(Swish)},
  };
}

}  // namespace graphd::runtime::onnx_import
