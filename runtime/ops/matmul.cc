// Matrix products.

#include "runtime/kernels/products/matmul.h"

#include "runtime/graph/kernel_context.h"
#include "runtime/ops/matrix_rules.h"

namespace graphd::runtime {
namespace {

// Whether to transpose each operand.
struct Transposes {
  Attr<bool> a;
  Attr<bool> b;
};

const Transposes kTranspose{{"transpose_a", false}, {"transpose_b", false}};
const Transposes kAdjoint{{"adj_x", false}, {"adj_y", false}};

void InferMatMul(InferContext& context) {
  context.AddOutput(context.dtype(0),
                    ProductShape(context.ShapeOfRank(0, 2), context.attr(kTranspose.a),
                                 context.ShapeOfRank(1, 2), context.attr(kTranspose.b)));
}

void InferBatchMatMul(InferContext& context) {
  context.AddOutput(context.dtype(0),
                    ProductShape(context, context.attr(kAdjoint.a), context.attr(kAdjoint.b)));
}

void Multiply(KernelContext& context, const Transposes& transposes) {
  kernels::MatMul(MatricesOf(context, 0, transposes.a), MatricesOf(context, 1, transposes.b),
                  context.AllocateOutput(0), context.workspace());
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
