// Matrix products.

#include "runtime/import/onnx/converters.h"
#include "runtime/import/onnx/idioms.h"

namespace graphd::runtime::onnx_import {
namespace {

bool IsVector(Value value) { return value.shape().rank() == 1; }

// As NumPy's matmul: a vector is a row on the left and a column on the right.
Values MatMul(OnnxNode& node) {
  const Value a = node.input(0);
  const Value b = node.input(1);
  Value product = node.Op("BatchMatMulV2",
                          {IsVector(a) ? ExpandDims(a, 0) : a, IsVector(b) ? ExpandDims(b, 1) : b});
  if (IsVector(a)) product = Squeeze(product, {-2});
  if (IsVector(b)) product = Squeeze(product, {-1});
  return {product};
}

Value Scale(Value x, double factor) {
  if (factor == 1) return x;
  Require(kFloats.contains(x.dtype()), kUnsupported, "alpha and beta must be 1 for integers");
  return x * factor;
}

Values Gemm(OnnxNode& node) {
  const Value a = node.input(0);
  Require(node.opset() < 29 || RankOf(a) == 2, kUnsupported,
          "input A is supported only as a matrix, got shape {}", a.shape());
  const Value product = node.Op(
      "MatMul", {a, node.input(1)},
      {{"transpose_a", node.Int("transA", 0) != 0}, {"transpose_b", node.Int("transB", 0) != 0}});
  const Value scaled = Scale(product, node.Float("alpha", 1));
  const std::optional<Value> addend = node.optional_input(2);
  const double beta = node.Float("beta", 1);
  return {addend && beta != 0 ? scaled + Scale(*addend, beta) : scaled};
}

}  // namespace

std::vector<Converter> ProductConverters() {
  return {
      {"Gemm", Gemm},
      {"MatMul", MatMul},
  };
}

}  // namespace graphd::runtime::onnx_import
