#pragma once

#include <optional>

#include "runtime/import/onnx/onnx_node.h"

// Products of quantised operands, spelled so that they run on the processor's byte instructions.
namespace graphd::runtime::onnx_import {

// Integers that stand for `values - zero`. The zero point broadcasts against the values.
struct Integers {
  Value values;
  std::optional<Value> zero;

  Value Centered(DType dtype) const;
};

// Both give exact int32 sums. A filter's zero point is a scalar, or has one for each filter.
Value IntegerProduct(const Integers& a, const Integers& b);
Value IntegerConvolution(const Integers& image, const Integers& filter, int64_t groups,
                         NamedAttrs window);

// Where a value came from, if DequantizeLinear made it of bytes: it is integers times the scale.
struct Dequantized {
  Integers integers;
  Value scale;

  // Whether scale and zero point are scalars, or else vary along the given axis alone.
  bool VariesAtMostAlong(std::optional<int> axis) const;
  // With such a scale and zero point as vectors.
  Dequantized Flattened() const;
};

}  // namespace graphd::runtime::onnx_import
