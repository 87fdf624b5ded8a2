#pragma once

#include <optional>
#include <vector>

#include "runtime/graph/builder.h"

// Small pieces of graph that several converters need. Given constants, they add no run-time node.
namespace graphd::runtime::onnx_import {

// The elements of an int32 or int64 value, if it is a constant.
std::optional<std::vector<int64_t>> KnownInts(Value value);
bool IsKnownNonNegative(Value indices);

// These fail with kUnsupported where the model leaves the answer open.
int RankOf(Value value);
int64_t LengthOf(Value vector);

// Of type int64.
Value ShapeOf(Value value);
Value DimOf(Value value, int64_t axis);
Value DimsOf(Value value, const std::vector<int64_t>& axes);

// From a value of one element; exporters often give a vector where the format asks for a scalar.
Value AsScalar(Value value);
Value Squeeze(Value value, std::vector<int64_t> axes);
Value ExpandDims(Value value, int64_t axis);
// Adds nothing for a permutation that moves nothing.
Value Transpose(Value value, const std::vector<int64_t>& permutation);
// Its own inverse.
Value SwapWithLastAxis(Value value, int64_t axis);
// Makes one axis of each run of axes, given where the runs end. An empty run gives size 1.
Value MergeAxes(Value value, const std::vector<int64_t>& ends);

// Broadcasts all three.
Value Select(Value condition, Value then, Value otherwise);

// ONNX counts a negative index from the end, where TensorFlow refuses it.
Value WrapNegative(Value indices, Value extent);

// An int64 vector with `fill` for each axis of `tensor`.
Value PerAxis(Value tensor, int64_t fill);
// `vector` with `values` at `positions`, which may be negative.
Value Overwrite(Value vector, Value positions, Value values);
// The numbers from 0 up to `count`.
Value Positions(Value count);
// The numbers from `begin` up to `end`.
std::vector<int64_t> Iota(int64_t begin, int64_t end);

}  // namespace graphd::runtime::onnx_import
