#include "runtime/ops/matrix_rules.h"

#include "runtime/kernels/matmul.h"
#include "runtime/ops/array_rules.h"

namespace graphd::runtime {

MatrixShape MatrixInput(const InferContext& context, int input, bool transposed) {
  context.RequireRankAtLeast(input, 2);
  const Shape& shape = context.shape(input);
  if (!shape.has_rank()) return {shape, kUnknownDim, kUnknownDim};
  const int last = shape.rank() - 1;
  return {Subshape(shape, 0, last - 1), shape[transposed ? last : last - 1],
          shape[transposed ? last - 1 : last]};
}

Shape ProductShape(const InferContext& context, bool transpose_a, bool transpose_b) {
  const MatrixShape a = MatrixInput(context, 0, transpose_a);
  const MatrixShape b = MatrixInput(context, 1, transpose_b);
  Require(MergeDims(a.columns, b.rows).has_value(), kShapeMismatch,
          "cannot multiply {}{} by {}{}: the inner dimensions are {} and {}", context.shape(0),
          transpose_a ? " transposed" : "", context.shape(1), transpose_b ? " transposed" : "",
          a.columns, b.rows);
  return Concatenate(Broadcast(a.batch, b.batch), {a.rows, b.columns});
}

std::optional<int64_t> MergeDims(int64_t a, int64_t b) {
  if (a == kUnknownDim) return b;
  return b == kUnknownDim || a == b ? std::optional(a) : std::nullopt;
}

Tensor MatricesOf(const KernelContext& context, int input, const Attr<bool>& transposed) {
  const Tensor& tensor = context.input(input);
  return context.attr(transposed) ? kernels::TransposeMatrices(tensor) : tensor;
}

}  // namespace graphd::runtime
