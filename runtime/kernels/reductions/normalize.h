#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

// Each works along the last axis of a dense tensor of float or double that is not empty. The
// output may be the input.
namespace graphd::kernels {

void Softmax(const Tensor& logits, Tensor& output, const Workspace& workspace);
void LogSoftmax(const Tensor& logits, Tensor& output, const Workspace& workspace);

// (x - mean) / sqrt(variance + epsilon) * scale + offset. The three broadcast to the output.
void LayerNorm(const Tensor& x, const Tensor& scale, const Tensor& offset, double epsilon,
               Tensor& output, const Workspace& workspace);

// x / sqrt(mean(x^2) + epsilon) * scale.
void RmsNorm(const Tensor& x, const Tensor& scale, double epsilon, Tensor& output,
             const Workspace& workspace);

}  // namespace graphd::kernels
