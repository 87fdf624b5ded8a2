#include "runtime/kernels/linalg/eigen_hooks.h"

#include <utility>

#include "runtime/kernels/products/matmul.h"

namespace graphd::kernels {
namespace {

thread_local const Workspace* lent = nullptr;

Workspace CurrentWorkspace() { return lent != nullptr ? *lent : Workspace(); }

}  // namespace

EigenScope::EigenScope(const Workspace& workspace, int64_t elements)
    : workspace_(workspace), bytes_(std::min(elements, kMaxElements) * sizeof(double)) {
  workspace_.account()->Charge(bytes_);
  outer_ = std::exchange(lent, &workspace_);
}

EigenScope::~EigenScope() {
  lent = outer_;
  workspace_.account()->Refund(bytes_);
}

void EigenScope::CheckCancelled() { CurrentWorkspace().CheckCancelled(); }

void EigenScope::AddProduct(Product<double> product, double scale) {
  if (product.rows == 0 || product.depth == 0 || product.columns == 0) return;
  const Workspace workspace = CurrentWorkspace();
  workspace.CheckCancelled();
  const Buffer scratch = workspace.Scratch(product.rows * product.depth * sizeof(double));
  const Matrix<double> scaled{scratch.as<double>(), product.depth};
  for (int64_t i = 0; i < product.rows; ++i) {
    for (int64_t k = 0; k < product.depth; ++k) scaled(i, k) = scale * product.a(i, k);
  }
  product.a = {scaled.data, scaled.row_stride};
  product.accumulate = true;
  // The operands are in this thread's cache, where the next step wants the result too.
  constexpr int64_t kWorthSharing = 1 << 21;
  const bool small = product.rows * product.depth * product.columns < kWorthSharing &&
                     product.depth * product.columns < kWorthSharing / 16;
  MatMul(product, small ? workspace.Serial() : workspace);
}

}  // namespace graphd::kernels
