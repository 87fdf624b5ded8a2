#pragma once

#include <complex>
#include <span>

#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// Complex signals side by side, so that vectors run across them: sample i of signal j is at
// i * count + j in each of the two arrays.
struct Signals {
  double* real;
  double* imaginary;
  int64_t count;
};

// What the passes take time in proportion to, for each sample.
int64_t SumOfRadices(int64_t length);

// Transforms signals as long as `roots`, which are the powers of a root of unity. The passes go
// back and forth, and the two may be exchanged so that the result is in `signals`.
void TransformInPasses(std::span<const std::complex<double>> roots, Signals& signals,
                       Signals& spare, const Workspace& workspace);

}  // namespace graphd::kernels
