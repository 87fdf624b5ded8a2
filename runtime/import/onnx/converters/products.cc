// Matrix products.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"
#include "runtime/import/onnx/scope.h"
#include "runtime/import/onnx/subgraph.h"

namespace graphd::runtime::onnx_import {
namespace {

// The product of two dequantised operands, if their scales can be applied after it.
std::optional<Value> QuantizedProduct(OnnxNode& node, bool transpose_b) {
  const Dequantized* a = node.scope().FindDequantized(node.input(0));
  const Dequantized* b = node.scope().FindDequantized(node.input(1));
  if (a == nullptr || b == nullptr || node.input(1).shape().rank() != 2 ||
      !a->VariesAtMostAlong({}) || !b->VariesAtMostAlong(transpose_b ? 0 : 1)) {
    return std::nullopt;
  }
  const Dequantized by_column = b->Flattened();
  Integers right = by_column.integers;
  if (transpose_b) right.values = Transpose(right.values, {1, 0});
  return CastLike(IntegerProduct(a->integers, right), a->scale) * (a->scale * by_column.scale);
}

Values MatMul(OnnxNode& node) {
  if (const std::optional<Value> product = QuantizedProduct(node, false)) return {*product};
  return {MatrixProduct(node.input(0), node.input(1))};
}

Value Scale(Value x, double factor) {
  if (factor == 1) return x;
  Require(kFloats.contains(x.dtype()), kUnsupported, "alpha and beta must be 1 for integers");
  return x * factor;
}

// Since opset 29 the left operand may have any rank.
Value GemmProduct(OnnxNode& node) {
  const Value a = node.input(0);
  const Value b = node.input(1);
  const bool transpose_a = node.Int("transA", 0) != 0;
  const bool transpose_b = node.Int("transB", 0) != 0;
  if (!transpose_a && a.shape().rank() == 2) {
    if (const std::optional<Value> product = QuantizedProduct(node, transpose_b)) return *product;
  }
  if (node.opset() < 29 || RankOf(a) == 2) {
    return node.Op("MatMul", {a, b}, {{"transpose_a", transpose_a}, {"transpose_b", transpose_b}});
  }
  return MatrixProduct(transpose_a && RankOf(a) > 1 ? SwapWithLastAxis(a, -2) : a,
                       Transpose(b, transpose_b ? std::vector<int64_t>{1, 0} : Iota(0, 2)));
}

Values Gemm(OnnxNode& node) {
  const Value product = GemmProduct(node);
  const Value scaled = Scale(product, node.Float("alpha", 1));
  const std::optional<Value> addend = node.optional_input(2);
  const double beta = node.Float("beta", 1);
  return {addend && beta != 0 ? scaled + Scale(*addend, beta) : scaled};
}

// A loop over the groups, each of which multiplies the rows that chose it in one product.
Values GroupedMatMul(OnnxNode& node) {
  const Value weights = node.input(1);
  const Value groups = node.builder().Cast(node.input(2), DType::kInt64);
  const bool transposed = node.Int("transB", 0) != 0;
  const Value shape = Concat({ShapeOf(groups), DimsOf(weights, {transposed ? 1 : 2})}, 0);
  const std::optional<Value> bias = node.optional_input(3);
  const Value start = bias ? Take(*bias, groups, 0) : node.Op("Fill", {shape, ZeroLike(weights)});
  const auto add_group = [&](Subgraph& body, Value group, const Values& sums) {
    const Value places = Apply("Where", {Apply("Equal", {body.Capture(groups), group})});
    const Value rows = Take(body.Capture(node.input(0)), Take(places, 0, 1), 0);
    const Value product = Apply("MatMul", {rows, Take(body.Capture(weights), group, 0)},
                                {{"transpose_b", transposed}});
    return Round{.state = {Apply("TensorScatterAdd", {sums[0], places, product})}};
  };
  return Repeat(node, DimOf(weights, 0), {start}, add_group).state;
}

Values Det(OnnxNode& node) { return {node.Op("MatrixDeterminant", {node.input(0)})}; }

Values Einsum(OnnxNode& node) {
  return {node.Op("Einsum", node.inputs(), {{"equation", std::string(node.String("equation"))}})};
}

}  // namespace

std::vector<Converter> ProductConverters() {
  return {
      {"Det", Det},
      {"Einsum", Einsum},
      {"Gemm", Gemm, kWidened},
      {"GroupedMatMul", GroupedMatMul, kWidened},
      {"MatMul", MatMul, kWidened},
  };
}

}  // namespace graphd::runtime::onnx_import
