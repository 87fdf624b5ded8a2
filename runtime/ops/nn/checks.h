#pragma once

#include "runtime/graph/infer_context.h"
#include "runtime/ops/spelled.h"

namespace graphd::runtime {

// For shape rules. Fails unless an input, such as a gradient, can have the given shape.
void RequireInputShape(const InferContext& context, int input, std::string_view name,
                       const Shape& expected);

// For expansions. These return `value` after a check, and add no node if the graph can tell that it
// passes.
Value OfRank(Value value, int rank);
Value ShapedLike(Value value, Value like);
// Compares only the last axes.
Value WithChannelsOf(Value value, Value image);

}  // namespace graphd::runtime
