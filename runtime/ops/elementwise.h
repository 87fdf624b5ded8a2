#pragma once

#include <string_view>

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/elementwise/map_loops.h"

// What the records of element-wise ops have in common.
namespace graphd::runtime {

inline constexpr unsigned kElementwise = kT | kStrided | kOverwrite;
inline constexpr unsigned kWidensFloats = kWidens | kTakesNarrowIntegers;

// Of the first two inputs.
inline Shape BroadcastShape(const InferContext& context) {
  return Broadcast(context.shape(0), context.shape(1));
}

// Has `map` fill the node's output from its inputs, which it may see with their axes in another
// order.
using Mapper = absl::FunctionRef<void(std::span<const Tensor> inputs, Tensor& output)>;
void MapInputs(KernelContext& context, Mapper map);
void MapInputs(KernelContext& context, const kernels::MapLoop& loop);
// The kernel of an op whose nodes all have a loop.
void ApplyLoop(KernelContext& context);

// Whole records, for ops whose output is of the inputs' type.
OpDef UnaryOp(std::string_view name, std::string_view doc, TypeSet types, kernels::UnaryFn fn,
              unsigned traits = kWidens);
OpDef BinaryOp(std::string_view name, std::string_view doc, TypeSet types, kernels::BinaryFn fn,
               unsigned traits = kWidens);

}  // namespace graphd::runtime
