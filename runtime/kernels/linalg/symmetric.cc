#include "runtime/kernels/linalg/symmetric.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/linalg/symmetric.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/elementwise/arithmetic-inl.h"
#include "runtime/kernels/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<double> kDoubles;

HWY_FLATTEN void AddProductHere(int64_t size, const double* matrix, int64_t stride, const double* x,
                                double* y, double scale) {
  for (int64_t j = 0; j < size; ++j, matrix += stride) {
    const auto factor = hn::Set(kDoubles, scale * x[j]);
    // Counted from the last row, the vectors of y are the same for every column, so that each load
    // finds one earlier store.
    const int64_t ragged = (size - j - 1) % kLanes<decltype(kDoubles)>;
    const auto term = [&](int64_t row, auto part) HWY_ATTR {
      const auto column = part.Load(kDoubles, matrix + row);
      part.Store(hn::MulAdd(column, factor, part.Load(kDoubles, y + row)), kDoubles, y + row);
      return column * part.Load(kDoubles, x + row);
    };
    double sum = matrix[j] * x[j];
    for (int64_t row = j + 1; row <= j + ragged; ++row) {
      y[row] += matrix[row] * scale * x[j];
      sum += matrix[row] * x[row];
    }
    const int64_t first = j + 1 + ragged;
    sum += FoldVectors(kDoubles, size - first, 0, Plus(),
                       [&](int64_t i, auto part) HWY_ATTR { return term(first + i, part); });
    y[j] += scale * sum;
  }
}

HWY_FLATTEN void AddOuterProductsHere(int64_t size, double* matrix, int64_t stride, const double* u,
                                      const double* v, double scale) {
  for (int64_t j = 0; j < size; ++j, matrix += stride) {
    const auto of_u = hn::Set(kDoubles, scale * u[j]);
    const auto of_v = hn::Set(kDoubles, scale * v[j]);
    ForEachVector(kDoubles, size - j, [&](int64_t i, auto part) HWY_ATTR {
      const auto sum =
          hn::MulAdd(of_u, part.Load(kDoubles, v + j + i), part.Load(kDoubles, matrix + j + i));
      part.Store(hn::MulAdd(of_v, part.Load(kDoubles, u + j + i), sum), kDoubles, matrix + j + i);
    });
  }
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(AddProductHere);
HWY_EXPORT(AddOuterProductsHere);

void AddSymmetricProduct(int64_t size, const double* matrix, int64_t stride, const double* x,
                         double* y, double scale) {
  HWY_DYNAMIC_DISPATCH(AddProductHere)(size, matrix, stride, x, y, scale);
}

void AddOuterProducts(int64_t size, double* matrix, int64_t stride, const double* u,
                      const double* v, double scale) {
  HWY_DYNAMIC_DISPATCH(AddOuterProductsHere)(size, matrix, stride, u, v, scale);
}

}  // namespace graphd::kernels
#endif
