#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// The type that kernels compute in: float32, float64, int32, int64 or uint64. It holds every value
// of `dtype`, which is a number type or bool.
DType WideType(DType dtype);

template <class Visitor>
void DispatchWide(DType dtype, Visitor&& visit) {
  Dispatch<float, double, int32_t, int64_t, uint64_t>(dtype, visit);
}

// Converts `count` adjacent elements: from a wide type to any, or from a narrow one to its wide
// one.
using CastLoop = void (*)(const void* from, void* to, int64_t count);
CastLoop FindCastLoop(DType from, DType to);

// Converts the elements of a dense tensor into another of its size, as Convert does.
void Cast(const Tensor& from, Tensor& to, const Workspace& workspace);

// The tensor itself if it is of that type already.
Tensor CastTo(DType dtype, const Tensor& tensor, const Workspace& workspace);

}  // namespace graphd::kernels
