#pragma once

#include <span>
#include "runtime/graph/kernel_context.h"

namespace graphd::runtime {

// Makes an int32 or int64 output of the numbers, which must fit. A shape that is still open is
// that of a vector.
void OutputInts(KernelContext& context, int index, std::span<const int64_t> numbers);

// The value of a scalar input that cannot be negative, or kUnknownDim.
int64_t SizeInput(InferContext& context, int input, std::string_view name);

}  // namespace graphd::runtime
