#pragma once

#include "runtime/kernels/elementwise/special_loops.h"

// The special functions one element at a time, in double and for any arguments.
namespace graphd::kernels {

constexpr int NumInputs(SpecialFn fn) {
  if (fn == SpecialFn::kBetainc) return 3;
  return fn >= SpecialFn::kPolygamma ? 2 : 1;
}

double Compute(SpecialFn fn, double x, double y = 0, double z = 0);

MapLoop FindScalarLoop(SpecialFn fn, DType dtype);

}  // namespace graphd::kernels
