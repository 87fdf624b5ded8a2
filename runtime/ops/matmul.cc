// Matrix products.

#include "runtime/kernels/matmul.h"

#include "runtime/graph/kernel_context.h"

namespace graphd::runtime {
namespace {

// Whether to transpose each operand.
struct Transposes {
  Attr<bool> a;
  Attr<bool> b;
};

const Transposes kTranspose{{"transpose_a", false}, {"transpose_b", false}};
const Transposes kAdjoint{{"adj_x", false}, {"adj_y", false}};

Shape BatchOf(const Shape& shape) {
  if (!shape.has_rank()) return shape;
  return Shape(Dims(shape.begin(), shape.end() - 2));
}

// Rows and columns.
std::pair<int64_t, int64_t> MatrixOf(const Shape& shape, bool transposed) {
  if (!shape.has_rank()) return {kUnknownDim, kUnknownDim};
  const int last = shape.rank() - 1;
  return {shape[transposed ? last : last - 1], shape[transposed ? last - 1 : last]};
}

Shape ProductShape(const Shape& a, bool transpose_a, const Shape& b, bool transpose_b) {
  const auto [rows, a_depth] = MatrixOf(a, transpose_a);
  const auto [b_depth, columns] = MatrixOf(b, transpose_b);
  Require(a_depth == b_depth || a_depth == kUnknownDim || b_depth == kUnknownDim, kShapeMismatch,
          "cannot multiply {}{} by {}{}: the inner dimensions are {} and {}", a,
          transpose_a ? " transposed" : "", b, transpose_b ? " transposed" : "", a_depth, b_depth);
  Shape shape = Broadcast(BatchOf(a), BatchOf(b));
  if (!shape.has_rank()) return shape;
  shape.push_back(rows);
  shape.push_back(columns);
  return shape;
}

void InferMatMul(InferContext& context) {
  context.AddOutput(context.dtype(0),
                    ProductShape(context.ShapeOfRank(0, 2), context.attr(kTranspose.a),
                                 context.ShapeOfRank(1, 2), context.attr(kTranspose.b)));
}

void InferBatchMatMul(InferContext& context) {
  context.RequireRankAtLeast(0, 2);
  context.RequireRankAtLeast(1, 2);
  context.AddOutput(context.dtype(0), ProductShape(context.shape(0), context.attr(kAdjoint.a),
                                                   context.shape(1), context.attr(kAdjoint.b)));
}

Tensor TakeOperand(KernelContext& context, int index, const Attr<bool>& transposed) {
  return context.attr(transposed) ? kernels::TransposeMatrices(context.input(index))
                                  : context.TakeInput(index);
}

void Multiply(KernelContext& context, const Transposes& transposes) {
  Tensor& product = context.AllocateOutput(0);
  kernels::MatMul(TakeOperand(context, 0, transposes.a), TakeOperand(context, 1, transposes.b),
                  product, context.workspace());
}

const RegisterOps kOps{
    {.name = "MatMul",
     .doc = "The product of two matrices, each transposed first if asked.",
     .inputs = {{"a", kNumbers, kT | kStrided}, {"b", kNumbers, kT | kStrided}},
     .outputs = {"product"},
     .attrs = {&kTranspose.a, &kTranspose.b},
     .traits = kWidens,
     .infer = InferMatMul,
     .kernel = [](KernelContext& context) { Multiply(context, kTranspose); }},
    {.name = "BatchMatMulV2",
     .doc = "Matrix products over the last two axes, broadcasting the others.",
     .inputs = {{"x", kNumbers, kT | kStrided}, {"y", kNumbers, kT | kStrided}},
     .attrs = {&kAdjoint.a, &kAdjoint.b},
     .traits = kWidens,
     .infer = InferBatchMatMul,
     .kernel = [](KernelContext& context) { Multiply(context, kAdjoint); }},
};

}  // namespace
}  // namespace graphd::runtime
