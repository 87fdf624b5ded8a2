#include "runtime/kernels/products/fused_matmul.h"

#include "runtime/kernels/elementwise/map.h"
#include "runtime/kernels/products/epilogue.h"
#include "runtime/kernels/products/matmul.h"

namespace graphd::kernels {
namespace {

Shape ShapeOfProduct(Shape a, Shape b) {
  a[a.rank() - 1] = 1;
  b[b.rank() - 2] = 1;
  return Broadcast(a, b);
}

bool FitsEpilogue(const Tensor* addend, const Tensor& output) {
  if (addend == nullptr) return true;
  const int64_t columns = output.shape().dims().back();
  const bool row =
      addend->size() == columns && addend->rank() > 0 && addend->shape().dims().back() == columns;
  return addend->dense() && (row || addend->size() == output.size());
}

template <class T>
Matrix<const T> RowsOf(const Tensor* addend, int64_t columns) {
  if (addend == nullptr) return {};
  return {addend->data<T>(), addend->size() == columns ? 0 : columns};
}

void MultiplyWithEpilogue(const Tensor& a, const Tensor& b, const ProductSteps& steps,
                          Tensor& output, const Workspace& workspace) {
  const int64_t columns = output.shape().dims().back();
  Dispatch<float, double>(output.dtype(), [&]<class T>(T) {
    const Epilogue<T> epilogue{.c = {output.mutable_data<T>(), columns},
                               .bias = RowsOf<T>(steps.bias, columns),
                               .residual = RowsOf<T>(steps.residual, columns)};
    const EpilogueLoop<T> loop = FindEpilogueLoop<T>(steps.activation);
    MatMul(a, b, output, workspace, [&](const Region& region) { loop(epilogue, region); });
  });
}

// Runs the steps as passes of their own; each result is no larger than its operands make it.
void ApplySteps(Tensor value, const ProductSteps& steps, Tensor& output,
                const Workspace& workspace) {
  const auto add = [&](const Tensor& addend) {
    Shape shape = Broadcast(value.shape(), addend.shape());
    Tensor sum = shape == output.shape()
                     ? output
                     : Tensor::Allocate(value.dtype(), std::move(shape), workspace.account());
    Map(FindLoop(BinaryFn::kAdd, value.dtype()), {&value, &addend}, sum, workspace);
    value = std::move(sum);
  };
  if (steps.bias != nullptr) add(*steps.bias);
  if (steps.activation) Map(FindLoop(*steps.activation, value.dtype()), {&value}, value, workspace);
  if (steps.residual != nullptr) add(*steps.residual);
}

}  // namespace

void FusedMatMul(const Tensor& a, const Tensor& b, const ProductSteps& steps, Tensor& output,
                 const Workspace& workspace) {
  const Shape shape = ShapeOfProduct(a.shape(), b.shape());
  if (shape == output.shape() && FitsEpilogue(steps.bias, output) &&
      FitsEpilogue(steps.residual, output)) {
    return MultiplyWithEpilogue(a, b, steps, output, workspace);
  }
  Tensor product =
      shape == output.shape() ? output : Tensor::Allocate(a.dtype(), shape, workspace.account());
  MatMul(a, b, product, workspace);
  ApplySteps(std::move(product), steps, output, workspace);
}

}  // namespace graphd::kernels
