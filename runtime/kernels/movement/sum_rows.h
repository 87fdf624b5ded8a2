#pragma once

#include "runtime/kernels/movement/row_numbers.h"

namespace graphd::kernels {

// to[targets[i], :] += weights[i] * from[sources[i], :], in order whatever the threads. The tensors
// are dense and of one wide type, and no row number is skipped.
void SumRows(const Tensor& from, const RowNumbers& sources, const RowNumbers& targets,
             const Tensor& weights, Tensor& to, const Workspace& workspace);

}  // namespace graphd::kernels
