#pragma once

#include "runtime/kernels/products/gemm_loops.h"

namespace graphd::kernels {

// For a few rows of a, and a large b whose columns are contiguous. Computes tiles of the transposed
// result, so that b is read once, as it lies, and only a is packed.
template <class T>
void MultiplyTurned(const Product<T>& product, const GemmLoops<T>& loops,
                    const Workspace& workspace);

}  // namespace graphd::kernels
