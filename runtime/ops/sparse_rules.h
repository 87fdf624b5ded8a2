#pragma once

#include "runtime/graph/builder.h"
#include "runtime/graph/infer_context.h"

// A sparse tensor is three dense ones: a row of coordinates for each value, the values, and a
// shape.
namespace graphd::runtime {

inline constexpr TypeSet kInt64{DType::kInt64};

// Checks a sparse tensor in the first three inputs, and gives the shape of its indices.
Shape SparseInput(const InferContext& context);

// These two take constants.
Shape ShapeIn(Value dims);
// The row-major position of each row of coordinates, which must lie within `shape`.
Tensor PositionsIn(const Shape& shape, Value indices);

}  // namespace graphd::runtime
