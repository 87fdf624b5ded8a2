#pragma once

#include <optional>

#include "runtime/core/tensor.h"
#include "runtime/kernels/elementwise/map_loops.h"
#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// What follows a product, in this order. Each step may be missing.
struct ProductSteps {
  const Tensor* bias = nullptr;
  std::optional<UnaryFn> activation;  // One that an epilogue has.
  const Tensor* residual = nullptr;
};

// output = activation(a b + bias) + residual, for float and double. The additions broadcast in
// every way, and cost no pass of their own if the addend is a row or as large as the product.
void FusedMatMul(const Tensor& a, const Tensor& b, const ProductSteps& steps, Tensor& output,
                 const Workspace& workspace);

}  // namespace graphd::kernels
