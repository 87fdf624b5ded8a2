#pragma once

#include <string_view>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/elementwise/map_loops.h"

// What the records of element-wise ops have in common.
namespace graphd::runtime {

inline constexpr unsigned kElementwise = kT | kStrided | kOverwrite;

// Of the first two inputs.
inline Shape BroadcastShape(const InferContext& context) {
  return Broadcast(context.shape(0), context.shape(1));
}

// Applies a loop to the node's one, two or three inputs, and makes its output.
void MapInputs(KernelContext& context, const kernels::MapLoop& loop);

// Whole records, for ops whose output is of the inputs' type.
OpDef UnaryOp(std::string_view name, std::string_view doc, TypeSet types, kernels::UnaryFn fn);
OpDef BinaryOp(std::string_view name, std::string_view doc, TypeSet types, kernels::BinaryFn fn,
               unsigned traits = kWidens);

}  // namespace graphd::runtime
