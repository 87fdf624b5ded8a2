#pragma once

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/atoms/neighbours.h"

// What the ops on atoms have in common.
namespace graphd::runtime {

inline constexpr TypeSet kDoubles{DType::kFloat64};
inline constexpr TypeSet kInt32s{DType::kInt32};

// Fails unless the input can have this shape.
void RequireShape(const InferContext& context, int input, std::string_view name,
                  const Shape& shape);

// The product with a dimension that may be unknown.
int64_t ScaleDim(int64_t dim, int64_t factor);

void RequireCutoff(double cutoff);
// Fails unless every type is in [0, count).
void RequireTypesBelow(const Tensor& types, int64_t count);

}  // namespace graphd::runtime
