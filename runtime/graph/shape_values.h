#pragma once

#include <optional>
#include <vector>

#include "runtime/graph/builder.h"

// Exporters compute shapes in the graph, with Shape, Gather, Unsqueeze and Concat. Following those
// element by element shows which need no run: that saves nodes, and keeps static dimensions known.
namespace graphd::runtime {

// A constant if `value` only picks dimensions that are static, and otherwise `value` itself.
Value FoldStaticDims(Value value);

// `shape` as numbers, with 0 for a dimension that it takes from the same axis of `data`. Nothing if
// it has any other open element, or a 0 of its own.
std::optional<std::vector<int64_t>> ShapeRelativeTo(Value data, Value shape);

}  // namespace graphd::runtime
