#pragma once

#include "runtime/kernels/elementwise/map_loops.h"
#include "runtime/kernels/movement/row_numbers.h"

// Both tensors are dense, and only their sizes matter. Updates of one row apply in their order,
// whatever the threads.
namespace graphd::kernels {

// target[rows[i], :] = updates[i, :]
void ScatterRows(const Tensor& updates, const RowNumbers& rows, Tensor& target,
                 const Workspace& workspace);

// target[rows[i], :] += updates[i, :], where adding bools is "or". Adding strings joins them, in a
// new tensor that replaces `target`.
void ScatterAddRows(const Tensor& updates, const RowNumbers& rows, Tensor& target,
                    const Workspace& workspace);

// target[rows[i], :] = fn(target[rows[i], :], updates[i, :])
void ScatterCombineRows(BinaryFn fn, const Tensor& updates, const RowNumbers& rows, Tensor& target,
                        const Workspace& workspace);

}  // namespace graphd::kernels
