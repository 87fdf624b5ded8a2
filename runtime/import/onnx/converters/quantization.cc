// Ops on integers that stand for real numbers: real = (integer - zero point) * scale.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/scope.h"
#include "runtime/import/onnx/tensors.h"

namespace graphd::runtime::onnx_import {
namespace {

// Makes a scale or zero point broadcast against `x`. It holds for all of `x`, for each position
// along an axis, or for each block of such positions.
Value Spread(OnnxNode& node, Value parameter, Value x) {
  const int64_t axis = node.Int("axis", 1);
  const int64_t block_size = node.Int("block_size", 0);
  Require(block_size >= 0, kBadFile, "block_size cannot be negative, got {}", block_size);
  if (parameter.shape().num_elements() == 1) return AsScalar(parameter);
  if (block_size == 0) return AlongAxis(parameter, axis, RankOf(x));
  const Value blocks = node.Op("Div", {Positions(DimOf(x, axis)), node.builder().Int(block_size)});
  return Take(parameter, blocks, axis);
}

DType TypeOr(OnnxNode& node, std::string_view attribute, DType fallback) {
  const int64_t type = node.Int(attribute, 0);
  return type == 0 ? fallback : ElementType(type);
}

// Rounds a number of steps to the zero point's type. The cast saturates.
Value Quantize(Value steps, Value zero_point) {
  Require(kIntegers.contains(zero_point.dtype()), kUnsupported, "quantising to {} is not supported",
          zero_point.dtype());
  if (SizeOf(steps.dtype()) < sizeof(float)) steps = steps.builder().Cast(steps, DType::kFloat32);
  return CastLike(Apply("Round", {steps}) + CastLike(zero_point, steps), zero_point);
}

Values QuantizeLinear(OnnxNode& node) {
  node.Disregard("saturate");  // It concerns 8-bit floats alone.
  Builder& builder = node.builder();
  const Value x = node.input(0);
  const Value scale = Spread(node, node.input(1), x);
  const DType precision =
      TypeOr(node, "precision", kFloats.contains(scale.dtype()) ? scale.dtype() : DType::kFloat64);
  const Value zero = builder.Scalar(0, TypeOr(node, "output_dtype", DType::kUInt8));
  return {Quantize(builder.Cast(x, precision) / builder.Cast(scale, precision),
                   Spread(node, node.optional_input(2).value_or(zero), x))};
}

Values DequantizeLinear(OnnxNode& node) {
  const Value x = node.input(0);
  const Value scale = Spread(node, node.input(1), x);
  std::optional<Value> zero_point = node.optional_input(2);
  if (zero_point) zero_point = Spread(node, *zero_point, x);
  const Integers integers{x, zero_point};
  const Value steps = integers.Centered(DType::kFloat32);
  const DType dtype = TypeOr(node, "output_dtype", scale.dtype());
  const Value real = node.builder().Cast(steps * CastLike(scale, steps), dtype);
  if (SizeOf(x.dtype()) == 1 && dtype == DType::kFloat32 && scale.dtype() == dtype) {
    node.scope().NoteDequantized(real, {integers, scale});
  }
  return {real};
}

Values DynamicQuantizeLinear(OnnxNode& node) {
  const Value x = node.input(0);
  const Value zero = ZeroLike(x);
  const Value axes = Positions(DimOf(ShapeOf(x), 0));
  const Value low = node.Op("Minimum", {node.Op("Min", {x, axes}), zero});
  const Value high = node.Op("Maximum", {node.Op("Max", {x, axes}), zero});
  const Value scale = Select(node.Op("Equal", {low, high}), ScalarLike(x, 1), (high - low) / 255);
  const Value zero_point = Quantize(-low / scale, node.builder().Scalar(0, DType::kUInt8));
  return {Quantize(x / scale, zero_point), scale, zero_point};
}

// A vector of parameters of a left operand has one for each row.
Value PerRow(Value parameter) {
  const bool is_list = parameter.shape().rank() == 1 && parameter.shape()[0] != 1;
  return is_list ? ExpandDims(parameter, 1) : parameter;
}

Integers LeftOperand(Value values, std::optional<Value> zero) {
  return {values, zero ? std::optional(PerRow(*zero)) : zero};
}

Values MatMulInteger(OnnxNode& node) {
  return {IntegerProduct(LeftOperand(node.input(0), node.optional_input(2)),
                         {node.input(1), node.optional_input(3)})};
}

Values QLinearMatMul(OnnxNode& node) {
  const auto real = [&](Value x) { return node.builder().Cast(x, DType::kFloat32); };
  const Value product =
      IntegerProduct(LeftOperand(node.input(0), node.input(2)), {node.input(3), node.input(5)});
  const Value scale =
      real(PerRow(node.input(1))) * real(node.input(4)) / real(PerRow(node.input(6)));
  return {Quantize(real(product) * scale, PerRow(node.input(7)))};
}

}  // namespace

std::vector<Converter> QuantizationConverters() {
  return {
      {"DequantizeLinear", DequantizeLinear}, {"DynamicQuantizeLinear", DynamicQuantizeLinear},
      {"MatMulInteger", MatMulInteger},       {"QLinearMatMul", QLinearMatMul},
      {"QuantizeLinear", QuantizeLinear},
  };
}

}  // namespace graphd::runtime::onnx_import
