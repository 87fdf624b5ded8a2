// Ops that make tensors from nothing, or from a few numbers.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"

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

}  // namespace

std::vector<Converter> GeneratorConverters() {
  return {
      {"Constant", Constant},
      {"ConstantOfShape", ConstantOfShape},
      {"Range", Range},
  };
}

}  // namespace graphd::runtime::onnx_import
