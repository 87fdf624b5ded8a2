#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// Copies between two tensors of one type and shape, whatever their strides. They may not overlap.
void Copy(const Tensor& from, Tensor& to, const Workspace& workspace);

// Sets every element of `to`, whatever its strides, to the scalar `value`.
void Fill(const Tensor& value, Tensor& to, const Workspace& workspace);

// A dense copy that shares nothing with the original.
Tensor Clone(const Tensor& tensor, const Workspace& workspace);

// The tensor itself if it is dense, and otherwise a dense copy.
inline Tensor Dense(const Tensor& tensor, const Workspace& workspace) {
  return tensor.dense() ? tensor : Clone(tensor, workspace);
}

// A dense tensor to keep for long: a small view is copied, so that it pins no large buffer.
Tensor Compact(const Tensor& tensor, const Workspace& workspace);

}  // namespace graphd::kernels
