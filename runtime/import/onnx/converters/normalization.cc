// Softmax and the normalisations.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/tensors.h"

namespace graphd::runtime::onnx_import {
namespace {

// For an op that `on_rows` spells along the last axis.
auto AlongRows(Value (*on_rows)(Value)) {
  return [=](OnnxNode& node) -> Values {
    const Value x = node.input(0);
    const int64_t axis = node.Int("axis", node.opset() < 13 ? 1 : -1);
    if (node.opset() >= 13 || axis == -1 || axis == RankOf(x) - 1) {
      return {SwapWithLastAxis(on_rows(SwapWithLastAxis(x, axis)), axis)};
    }
    // Before opset 13 it spans all axes from `axis` on.
    const Value rows = MergeAxes(x, {NormalizeAxis(axis, RankOf(x)), RankOf(x)});
    return {node.Op("Reshape", {on_rows(rows), ShapeOf(x)})};
  };
}

Value Softmax(Value x) { return Apply("Softmax", {x}); }
Value LogSoftmax(Value x) { return Apply("LogSoftmax", {x}); }
Value Hardmax(Value x) {
  const Value first = Apply("ArgMax", {x, x.builder().Int(-1)});
  return Apply("OneHot", {first, DimOf(x, -1), ScalarLike(x, 1), ScalarLike(x, 0)});
}

// What LayerNormalization and RMSNormalization have in common.
struct Normalization {
  explicit Normalization(OnnxNode& node)
      : x(node.input(0)),
        scale(node.input(1)),
        epsilon(node.Float("epsilon", 1e-5F)),
        stash_type(ElementType(node.Int("stash_type", 1))) {
    const int64_t axis = node.Int("axis", -1);
    axes = Iota(axis == -1 ? -1 : NormalizeAxis(axis, RankOf(x)) - RankOf(x), 0);
  }

  // `x`, in the type in which its statistics are taken.
  Value Widened() const {
    return SizeOf(x.dtype()) < SizeOf(stash_type) ? x.builder().Cast(x, stash_type) : x;
  }
  Value InverseRootMeanSquare(Value value) const {
    return x.builder().Op("Rsqrt", {ReduceAxes("Mean", value * value, axes) + epsilon});
  }
  Value Scaled(Value normalized) const {
    return x.builder().Cast(normalized, scale.dtype()) * scale;
  }

  Value x;
  Value scale;
  double epsilon;
  DType stash_type;
  std::vector<int64_t> axes;
};

// Whether a parameter has an element for each of the last axis, rather than being broadcast.
bool IsRow(Value parameter) { return parameter.shape().rank() == 1 && parameter.shape()[0] > 1; }

Values LayerNormalization(OnnxNode& node) {
  const Normalization norm(node);
  const std::optional<Value> bias = node.optional_input(2);
  const bool wants_statistics = node.has_output(1) || node.has_output(2);
  if (!wants_statistics && norm.axes.size() == 1 && IsRow(norm.scale) && (!bias || IsRow(*bias))) {
    const Value offset = bias ? *bias : node.Op("ZerosLike", {norm.scale});
    return {node.Op("LayerNorm", {norm.x, norm.scale, offset}, {{"epsilon", norm.epsilon}})};
  }
  const Value x = norm.Widened();
  const Value mean = ReduceAxes("Mean", x, norm.axes);
  const Value centered = x - mean;
  const Value inverse_deviation = norm.InverseRootMeanSquare(centered);
  const Value scaled = norm.Scaled(centered * inverse_deviation);
  return {bias ? scaled + *bias : scaled, node.builder().Cast(mean, norm.stash_type),
          node.builder().Cast(inverse_deviation, norm.stash_type)};
}

Values RmsNormalization(OnnxNode& node) {
  const Normalization norm(node);
  const Value x = norm.Widened();
  return {norm.Scaled(x * norm.InverseRootMeanSquare(x))};
}

Values LpNormalization(OnnxNode& node) {
  const Value x = node.input(0);
  const int64_t axis = node.Int("axis", -1);
  const int64_t p = node.Int("p", 2);
  Require(p == 1 || p == 2, kBadFile, "p must be 1 or 2, got {}", p);
  const Value norm = p == 1 ? ReduceAxes("Sum", node.Op("Abs", {x}), {axis})
                            : node.Op("Sqrt", {ReduceAxes("Sum", x * x, {axis})});
  // A vector of zeros stays as it is.
  const Value is_zero = node.Op("Equal", {norm, ScalarLike(x, 0)});
  return {x / Select(is_zero, ScalarLike(x, 1), norm)};
}

Values MeanVarianceNormalization(OnnxNode& node) {
  const Value x = node.input(0);
  std::vector<int64_t> axes = node.IntList("axes", {0, 2, 3});
  if (axes.empty()) axes = Iota(0, RankOf(x));
  const Value centered = x - ReduceAxes("Mean", x, axes);
  const Value deviation = node.Op("Sqrt", {ReduceAxes("Mean", centered * centered, axes)});
  return {centered / (deviation + node.Float("epsilon", 1e-9F))};
}

}  // namespace

std::vector<Converter> NormalizationConverters() {
  return {
      {"Hardmax", AlongRows(Hardmax)},
      {"LayerNormalization", LayerNormalization},
      {"LogSoftmax", AlongRows(LogSoftmax), kWidened},
      {"LpNormalization", LpNormalization},
      {"MeanVarianceNormalization", MeanVarianceNormalization, kWidened},
      {"RMSNormalization", RmsNormalization},
      {"Softmax", AlongRows(Softmax), kWidened},
  };
}

}  // namespace graphd::runtime::onnx_import
