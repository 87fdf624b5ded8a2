#pragma once

#include "runtime/graph/builder.h"

// Small pieces of graph that the expansions of several layers need.
namespace graphd::runtime::nn {

// These return `value` after a check, and add no node if the graph can tell that it passes.
Value OfRank(Value value, int rank);
Value ShapedLike(Value value, Value like);
// Compares only the last axes.
Value WithChannelsOf(Value value, Value image);

// In float32 if it is of a narrower float type, so that a formula rounds only once.
Value Widened(Value value);
// In float64 if it is of an integer type, for ops whose kernels take only floats.
Value AsFloats(Value value);

// Of type int64.
Value ShapeOf(Value value);
Value DimOf(Value value, int64_t axis);

}  // namespace graphd::runtime::nn
