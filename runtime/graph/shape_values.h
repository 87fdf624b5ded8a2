#pragma once

#include <optional>
#include <vector>

#include "runtime/graph/builder.h"

// Exporters compute shapes in the graph, with Shape, Gather, Unsqueeze and Concat. Following those
// element by element shows which need no run: that saves nodes, and keeps static dimensions known.
namespace graphd::runtime {

// A constant if `value` only picks dimensions that are static, and otherwise `value` itself.
Value FoldStaticDims(Value value);

// What is known beforehand of the result of a Reshape to `shape`.
Shape StaticPartOf(Value shape);

// Whether the elements of `shape` are the dimensions of `data` on these axes, and -1 for no axis.
bool SpellsDimsOf(Value shape, Value data, const std::vector<std::optional<int>>& axes);

// `shape` as numbers, with 0 for a dimension that it takes from the same axis of `data`. Nothing if
// it has any other open element, or a 0 of its own.
std::optional<std::vector<int64_t>> ShapeRelativeTo(Value data, Value shape);

}  // namespace graphd::runtime
