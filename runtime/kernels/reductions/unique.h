#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// All three are int64 vectors.
struct DistinctRows {
  Tensor firsts;  // Where each distinct row first occurs.
  Tensor kinds;   // For each row of the matrix, which of the distinct ones it is.
  Tensor counts;
};

// In ascending order if `sorted`, and otherwise in that of first occurrence. All NaNs are alike,
// and come last. For a dense matrix of a wide type.
DistinctRows FindDistinctRows(const Tensor& matrix, bool sorted, const Workspace& workspace);

}  // namespace graphd::kernels
