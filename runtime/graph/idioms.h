#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "runtime/graph/builder.h"

// Small pieces of graph that expansions and importers share. Given constants, they add no run-time
// node.
namespace graphd::runtime {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// An op in the graph of its first input.
Value Apply(std::string_view op, const std::vector<Value>& inputs, NamedAttrs attrs = {});
std::vector<Value> InputsOf(const Expansion& expansion);
Value CastLike(Value value, Value like);
// A reduction that keeps the axes, with size 1.
Value ReduceAxes(std::string_view op, Value x, const std::vector<int64_t>& axes);

// The elements of an int32 or int64 value, if it is a constant.
std::optional<std::vector<int64_t>> KnownInts(Value value);
bool IsKnownNonNegative(Value indices);

// Fails with kUnsupported where the graph leaves it open.
int RankOf(Value value);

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
Value MoveAxis(Value value, int64_t from, int64_t to);
Value EnsureShape(Value value, const Shape& shape);
// Takes int64 scalars. The result keeps those that are constants as static dimensions.
Value WithDims(Value value, const std::vector<Value>& dims);
// Gives a vector the axes of size 1 that make it broadcast along `axis` of a tensor of `rank`.
Value AlongAxis(Value vector, int64_t axis, int rank);
// The slices at `indices` along an axis.
Value Take(Value data, Value indices, int64_t axis);
Value Take(Value data, int64_t index, int64_t axis);
// As Python's [begin:end] along an axis. Takes int64 scalars.
Value SliceAxis(Value data, int64_t axis, Value begin, Value end);
Value Concat(std::vector<Value> values, int64_t axis);
// Makes one axis of each run of axes, given where the runs end. An empty run gives size 1.
Value MergeAxes(Value value, const std::vector<int64_t>& ends);

// As NumPy's matmul: a vector is a row on the left and a column on the right.
Value MatrixProduct(Value a, Value b);

// Broadcasts all three.
Value Select(Value condition, Value then, Value otherwise);

// A tensor of the shape of `like` that holds each element's position along `axis`.
Value Coordinates(Value like, int64_t axis);

// An int64 vector with `fill` for each axis of `tensor`.
Value PerAxis(Value tensor, int64_t fill);
// The numbers from 0 up to `count`.
Value Positions(Value count);
// For each element of the matrices in `x`, how far it lies above the main diagonal.
Value DiagonalNumbers(Value x);
// The numbers from `begin` up to `end`.
std::vector<int64_t> Iota(int64_t begin, int64_t end);

}  // namespace graphd::runtime
