#pragma once

#include <optional>

#include "runtime/graph/kernel_context.h"

// What the records of ops on batches of matrices have in common.
namespace graphd::runtime {

struct MatrixShape {
  Shape batch;
  int64_t rows;
  int64_t columns;
};

// Fails if the input is known to have a rank below 2.
MatrixShape MatrixInput(const InferContext& context, int input);

// For shapes whose rank is unknown or at least 2. Fails if they do not fit.
Shape ProductShape(const Shape& a, bool transpose_a, const Shape& b, bool transpose_b);
// The same for the first two inputs, whatever their ranks.
Shape ProductShape(const InferContext& context, bool transpose_a, bool transpose_b);

// What both say together; nothing if they contradict each other.
std::optional<int64_t> MergeDims(int64_t a, int64_t b);

// The input, with each matrix transposed if the attribute says so.
Tensor MatricesOf(const KernelContext& context, int input, const Attr<bool>& transposed);

}  // namespace graphd::runtime
