#pragma once

#include "runtime/kernels/movement/row_numbers.h"

namespace graphd::kernels {

// to[b, t, i, :] = from[b, t, rows[b, i], :] for each of `batches` and, within it, each of
// `tables`. The tensors are dense, and only their sizes matter. A skipped row reads as zeros.
void GatherRows(const Tensor& from, const RowNumbers& rows, int64_t batches, int64_t tables,
                Tensor& to, const Workspace& workspace);

}  // namespace graphd::kernels
