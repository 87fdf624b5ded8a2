#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/products/gemm.h"

namespace graphd::kernels {

// c = a b over the last two axes, broadcasting the others. The operands have any strides and one
// type: float32, float64, or integers of 32 or 64 bits, which wrap. c is dense and not empty.
// A constant b is packed once, and keeps its packed form.
//
// `finished` is called from any thread, and sees c as one matrix whose rows run through the batch.
void MatMul(const Tensor& a, const Tensor& b, Tensor& c, const Workspace& workspace,
            RegionCallback finished = std::nullopt);

// One product of plain memory, across threads.
void MatMul(const Product<double>& product, const Workspace& workspace);

// A view with the last two axes exchanged.
Tensor TransposeMatrices(const Tensor& tensor);

}  // namespace graphd::kernels
