#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// Joins two tensors of plain numbers, in a buffer with spare room along `axis`. The first append
// to the result claims that room and copies only its own tail; a second one, a fork, copies all.
// No element that a tensor can see is ever written again, so `head` stays as it is.
Tensor Append(const Tensor& head, const Tensor& tail, int axis, const Workspace& workspace);

// Whether the tensor is a result of Append, and so better kept with its gaps than made dense.
bool IsAppended(const Tensor& tensor);

}  // namespace graphd::kernels
