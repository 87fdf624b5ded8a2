#pragma once

#include "runtime/graph/idioms.h"

// Small pieces of graph that follow ONNX's conventions.
namespace graphd::runtime::onnx_import {

// Fails with kUnsupported where the model leaves the answer open.
int64_t LengthOf(Value vector);

// ONNX counts a negative index from the end, where TensorFlow refuses it.
Value WrapNegative(Value indices, Value extent);
// Each tuple along the last axis of `tuples` indexes the first axes of `data`.
Value WrapNegativeTuples(Value data, Value tuples);
// `vector` with `values` at `positions`, which may be negative.
Value Overwrite(Value vector, Value positions, Value values);
// Appends copies of `fill` to an axis until it has `size`.
Value PadAxisTo(Value data, int64_t axis, Value size, Value fill);

}  // namespace graphd::runtime::onnx_import
