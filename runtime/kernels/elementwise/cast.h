#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/elementwise/map_loops.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// The type that kernels compute in: float32, float64, int32, int64 or uint64. It holds every value
// of `dtype`, which is a number type or bool.
DType WideType(DType dtype);

template <class Visitor>
void DispatchWide(DType dtype, Visitor&& visit) {
  Dispatch<float, double, int32_t, int64_t, uint64_t>(dtype, visit);
}

// There is one from a wide type to any, from a narrow type to its wide one, and a few more that
// models use much. Otherwise it is null. Its output is not its input.
MapLoop FindCastLoop(DType from, DType to);

// Converts the elements of a dense tensor into another of its size, as Convert does.
void Cast(const Tensor& from, Tensor& to, const Workspace& workspace);

// The tensor itself if it is of that type already.
Tensor CastTo(DType dtype, const Tensor& tensor, const Workspace& workspace);

}  // namespace graphd::kernels
