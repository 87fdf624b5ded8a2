// RNN, GRU and LSTM: one product for the inputs of all steps, and then the op Recurrent.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"

namespace graphd::runtime::onnx_import {
namespace {

enum Input { kX, kWeights, kRecurrence, kBias, kLengths, kHidden, kCell, kPeepholes };

struct CellKind {
  std::string name;
  int64_t gates;
  std::vector<std::string> activations;
};

class Layer {
 public:
  Layer(OnnxNode& node, CellKind kind)
      : node_(node),
        builder_(node.builder()),
        kind_(std::move(kind)),
        direction_(node.Choice("direction", {"forward", "reverse", "bidirectional"})),
        batch_first_(node.Flag("layout")),
        x_(BatchSecond(node.input(kX))),
        directions_(builder_.Int(direction_ == "bidirectional" ? 2 : 1)),
        gates_(builder_.Int(kind_.gates)),
        units_(DimOf(node.input(kRecurrence), 2)) {}

  Values Convert() const {
    // The weights give the size, and the activations that we have take no parameters.
    for (const char* name : {"hidden_size", "activation_alpha", "activation_beta"}) {
      node_.Disregard(name);
    }
    const auto [bias, extra] = BiasAndExtra();
    const Values results = builder_.MultiOp(
        "Recurrent",
        {Projected(bias), WithDims(node_.input(kRecurrence), {directions_, gates_, units_, units_}),
         extra, node_.Op("Pack", {Initial(kHidden), Initial(kCell)}), Lengths()},
        {{"cell", kind_.name},
         {"activations", Activations()},
         {"reverse", direction_ == "reverse"},
         {"couples_gates", node_.Flag("input_forget")},
         {"clip", node_.Float("clip", std::numeric_limits<float>::infinity())}});
    const Value outputs =
        batch_first_ ? Transpose(results[0], {1, 0, 2, 3}) : Transpose(results[0], {0, 2, 1, 3});
    return {outputs, BatchSecond(Take(results[1], 0, 0)), BatchSecond(Take(results[1], 1, 0))};
  }

 private:
  Value BatchSecond(Value value) const {
    return batch_first_ ? Transpose(value, {1, 0, 2}) : value;
  }
  Value Zeros(const Values& dims) const {
    return node_.Op("Fill", {node_.Op("Pack", dims), ZeroLike(x_)});
  }

  // The bias of the recurrent product joins that of the inputs, unless a reset gate comes between.
  std::pair<Value, Value> BiasAndExtra() const {
    const Values dims = {directions_, builder_.Int(2), gates_, units_};
    const Value both = WithDims(node_.optional_input(kBias).value_or(Zeros(dims)), dims);
    const Value recurrent = Take(both, 1, 1);
    if (kind_.name == "gru_reset_after") {
      const Value joins = builder_.Constant(Tensor::Of<bool>({3, 1}, {true, true, false}));
      return {Take(both, 0, 1) + Select(joins, recurrent, ZeroLike(x_)), recurrent};
    }
    const std::optional<Value> peepholes = node_.optional_input(kPeepholes);
    return {Take(both, 0, 1) + recurrent,
            peepholes ? WithDims(*peepholes, {directions_, builder_.Int(3), units_})
                      : Zeros({builder_.Int(0)})};
  }

  Value Projected(Value bias) const {
    const Value weights = MergeAxes(node_.input(kWeights), {2, 3});
    const Value product = node_.Op("BatchMatMulV2", {x_, Transpose(weights, {1, 0})});
    return WithDims(product + MergeAxes(bias, {3}),
                    {DimOf(x_, 0), DimOf(x_, 1), directions_, gates_, units_});
  }

  Value Initial(Input input) const {
    const std::optional<Value> given = node_.optional_input(input);
    return given ? BatchSecond(*given) : Zeros({directions_, DimOf(x_, 1), units_});
  }

  Value Lengths() const {
    const std::optional<Value> given = node_.optional_input(kLengths);
    return given ? builder_.Cast(*given, DType::kInt64)
                 : node_.Op("Fill", {DimsOf(x_, {1}), DimOf(x_, 0)});
  }

  std::vector<std::string> Activations() const {
    std::vector<std::string> names;
    const size_t count = kind_.activations.size() * (direction_ == "bidirectional" ? 2 : 1);
    if (const std::optional<Value> given = node_.Constant("activations")) {
      for (const auto name : given->constant()->values<std::string_view>())
        names.emplace_back(name);
      names.resize(std::min(names.size(), count));  // The default of RNN lists two either way.
    }
    while (names.size() < count) {
      names.push_back(kind_.activations[names.size() % kind_.activations.size()]);
    }
    return names;
  }

  OnnxNode& node_;
  Builder& builder_;
  const CellKind kind_;
  const std::string_view direction_;
  const bool batch_first_;
  const Value x_;
  const Value directions_;
  const Value gates_;
  const Value units_;
};

Values Rnn(OnnxNode& node) { return Layer(node, {"rnn", 1, {"Tanh"}}).Convert(); }

Values Gru(OnnxNode& node) {
  const char* name = node.Int("linear_before_reset", 0) != 0 ? "gru_reset_after" : "gru";
  return Layer(node, {name, 3, {"Sigmoid", "Tanh"}}).Convert();
}

Values Lstm(OnnxNode& node) {
  return Layer(node, {"lstm", 4, {"Sigmoid", "Tanh", "Tanh"}}).Convert();
}

}  // namespace

std::vector<Converter> RecurrentConverters() {
  return {
      {"GRU", Gru},
      {"LSTM", Lstm},
      {"RNN", Rnn},
  };
}

}  // namespace graphd::runtime::onnx_import
