#include "runtime/ops/matrix_rules.h"

#include "runtime/kernels/products/matmul.h"
#include "runtime/ops/array_rules.h"

namespace graphd::runtime {
namespace {

MatrixShape SplitOffMatrix(const Shape& shape, bool transposed) {
  if (!shape.has_rank()) return {shape, kUnknownDim, kUnknownDim};
  const int last = shape.rank() - 1;
  return {Subshape(shape, 0, last - 1), shape[transposed ? last : last - 1],
          shape[transposed ? last - 1 : last]};
}

}  // namespace

MatrixShape MatrixInput(const InferContext& context, int input) {
  context.RequireRankAtLeast(input, 2);
  return SplitOffMatrix(context.shape(input), /*transposed=*/false);
}

Shape ProductShape(const Shape& a, bool transpose_a, const Shape& b, bool transpose_b) {
  const MatrixShape left = SplitOffMatrix(a, transpose_a);
  const MatrixShape right = SplitOffMatrix(b, transpose_b);
  Require(MergeDims(left.columns, right.rows).has_value(), kShapeMismatch,
          "cannot multiply {}{} by {}{}: the inner dimensions are {} and {}", a,
          transpose_a ? " transposed" : "", b, transpose_b ? " transposed" : "", left.columns,
          right.rows);
  return Concatenate(Broadcast(left.batch, right.batch), {left.rows, right.columns});
}

Shape ProductShape(const InferContext& context, bool transpose_a, bool transpose_b) {
  for (const int input : {0, 1}) context.RequireRankAtLeast(input, 2);
  return ProductShape(context.shape(0), transpose_a, context.shape(1), transpose_b);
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
