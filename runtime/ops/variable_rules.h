#pragma once

#include "runtime/graph/infer_context.h"

// What the ops on the variable in their first input have in common.
namespace graphd::runtime {

inline constexpr Arg kResource{"resource", kResources};
inline constexpr DType kAsHeld{};
inline const Attr<DType> kHeldType{"dtype", kAsHeld};

void CheckHeldType(DType held, DType expected);
void CheckHeldShape(const Shape& held, const Shape& expected);

// What the graph knows of the variable's value. The op must have the attribute kHeldType.
TensorType Held(const InferContext& context, DType fallback = kAsHeld);
// The variable's shape, for such an op whose last input is of the variable's type.
Shape ShapeForUpdate(const InferContext& context);

}  // namespace graphd::runtime
