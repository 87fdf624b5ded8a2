#pragma once

#include "runtime/graph/builder.h"

// The layouts of attention: [batch, time, heads * size] and [batch, heads, time, size].
namespace graphd::runtime::onnx_import {

Value SplitHeads(Value x, int64_t heads);
Value MergeHeads(Value x);
// Repeats each position of axis 1 in place, until there are `heads`.
Value RepeatHeads(Value x, Value heads);
// One over the root of the size of a head, in the type of `x`.
Value DefaultScale(Value x);

}  // namespace graphd::runtime::onnx_import
