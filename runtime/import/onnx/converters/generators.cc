// Ops that make tensors from nothing, or from a few numbers.

#include <bit>

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/tensors.h"

namespace graphd::runtime::onnx_import {
namespace {

Values Constant(OnnxNode& node) {
  for (const std::string_view name :
       {"value", "sparse_value", "value_int", "value_ints", "value_float", "value_floats",
        "value_string", "value_strings"}) {
    if (const std::optional<Value> value = node.Constant(name)) return {*value};
  }
  Fail(kBadFile, "it has no value");
}

Values ConstantOfShape(OnnxNode& node) {
  const std::optional<Value> value = node.Constant("value");
  const Value fill = value ? AsScalar(*value) : node.builder().Scalar(0, DType::kFloat32);
  return {node.Op("Fill", {node.input(0), fill})};
}

// Steps that lead away from the limit give an empty range, where TensorFlow fails.
Values Range(OnnxNode& node) {
  const Value start = AsScalar(node.input(0));
  const Value limit = AsScalar(node.input(1));
  const Value delta = AsScalar(node.input(2));
  Require(node.Int("stash_type", 1) == 1, kUnsupported, "stash_type must be float");
  const Value ascends = node.Op("Greater", {delta, ScalarLike(delta, 0)});
  const Value above = node.Op("Maximum", {start, limit});
  const Value below = node.Op("Minimum", {start, limit});
  return {node.Op("Range", {start, Select(ascends, above, below), delta})};
}

DType ResultType(OnnxNode& node, DType fallback) {
  return node.has_attribute("dtype") ? ElementType(node.Int("dtype")) : fallback;
}

Values EyeLike(OnnxNode& node) {
  const Value like = node.input(0);
  const Value ones =
      node.Op("Equal", {DiagonalNumbers(like), node.builder().Int(node.Int("k", 0))});
  return {node.builder().Cast(ones, ResultType(node, like.dtype()))};
}

Values OneHot(OnnxNode& node) {
  Builder& builder = node.builder();
  const Value depth = builder.Cast(AsScalar(node.input(1)), DType::kInt64);
  const Value indices = builder.Cast(node.input(0), DType::kInt64);
  const Value values = node.input(2);
  const Value hot = node.Op("OneHot", {node.opset() < 11 ? indices : WrapNegative(indices, depth),
                                       depth, Take(values, 1, 0), Take(values, 0, 0)});
  return {MoveAxis(hot, -1, node.Int("axis", -1))};
}

// A seed makes the numbers repeat from session to session, but they are not another runtime's.
Value Draw(OnnxNode& node, std::string_view op, Value shape, DType dtype) {
  const int64_t seed = std::bit_cast<int64_t>(node.Float("seed", 0));
  const int64_t is_seeded = node.has_attribute("seed") ? 1 : 0;
  return node.Op(op, {shape}, {{"dtype", dtype}, {"seed", seed}, {"seed2", is_seeded}});
}

Value Normal(OnnxNode& node, Value shape, DType dtype) {
  const Value standard = Draw(node, "RandomStandardNormal", shape, dtype);
  return standard * node.Float("scale", 1) + node.Float("mean", 0);
}

Value Uniform(OnnxNode& node, Value shape, DType dtype) {
  const double low = node.Float("low", 0);
  return Draw(node, "RandomUniform", shape, dtype) * (node.Float("high", 1) - low) + low;
}

using Distribution = Value (*)(OnnxNode&, Value shape, DType);

auto Random(Distribution draw) {
  return [=](OnnxNode& node) -> Values {
    const std::optional<Value> shape = node.Constant("shape");
    Require(shape.has_value(), kBadFile, "attribute 'shape' is missing");
    return {draw(node, *shape, ResultType(node, DType::kFloat32))};
  };
}

auto RandomLike(Distribution draw) {
  return [=](OnnxNode& node) -> Values {
    const Value like = node.input(0);
    return {draw(node, ShapeOf(like), ResultType(node, like.dtype()))};
  };
}

Values Bernoulli(OnnxNode& node) {
  const Value chance = node.builder().Cast(node.input(0), DType::kFloat64);
  const Value drawn = Draw(node, "RandomUniform", ShapeOf(chance), DType::kFloat64);
  const DType dtype = ResultType(node, node.input(0).dtype());
  return {node.builder().Cast(node.Op("Less", {drawn, chance}), dtype)};
}

}  // namespace

std::vector<Converter> GeneratorConverters() {
  return {
      {"Bernoulli", Bernoulli},
      {"Constant", Constant},
      {"ConstantOfShape", ConstantOfShape},
      {"EyeLike", EyeLike},
      {"OneHot", OneHot},
      {"RandomNormal", Random(Normal)},
      {"RandomNormalLike", RandomLike(Normal)},
      {"RandomUniform", Random(Uniform)},
      {"RandomUniformLike", RandomLike(Uniform)},
      {"Range", Range},
  };
}

}  // namespace graphd::runtime::onnx_import
