#pragma once

#include "runtime/kernels/reductions/unique.h"

namespace graphd::kernels {

// FindDistinctRows in the order of first occurrence and in linear time, for a dense matrix of any
// type. Elements compare as with ==, so a NaN equals nothing.
DistinctRows HashDistinctRows(const Tensor& matrix, const Workspace& workspace);

}  // namespace graphd::kernels
