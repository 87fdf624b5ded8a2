// Matrix products.

#include "runtime/kernels/products/matmul.h"

#include "runtime/graph/builder.h"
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
const Attr<DType> kTout{"Tout"};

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

void InferWithoutBroadcast(InferContext& context) {
  Require(Merge(MatrixInput(context, 0).batch, MatrixInput(context, 1).batch).has_value(),
          kShapeMismatch, "the batch dimensions of {} and {} must be the same", context.shape(0),
          context.shape(1));
  InferBatchMatMul(context);
}

std::vector<Value> ExpandMixedTypes(Expansion& expansion) {
  Builder& builder = expansion.builder();
  const auto operand = [&](int i) {
    return builder.Cast(expansion.input(i), expansion.attr(kTout));
  };
  return {
      builder.Op("BatchMatMulV2", {operand(0), operand(1)},
                 {{"adj_x", expansion.attr(kAdjoint.a)}, {"adj_y", expansion.attr(kAdjoint.b)}})};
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
    {.name = "BatchMatMul",
     .doc = "BatchMatMulV2 without broadcasting.",
     .inputs = {{"x", kNumbers, kT | kStrided}, {"y", kNumbers, kT | kStrided}},
     .attrs = {&kAdjoint.a, &kAdjoint.b},
     .traits = kWidens,
     .infer = InferWithoutBroadcast,
     .kernel = [](KernelContext& context) { Multiply(context, kAdjoint); }},
    {.name = "BatchMatMulV3",
     .doc = "BatchMatMulV2 of operands that are cast to `Tout` first.",
     .inputs = {{"x", kNumbers}, {"y", kNumbers}},
     .attrs = {&kTout, &kAdjoint.a, &kAdjoint.b},
     .expand = ExpandMixedTypes},
};

}  // namespace
}  // namespace graphd::runtime
