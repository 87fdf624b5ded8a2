#pragma once

#include <cstdint>

// The two loops of a reduction to tridiagonal form. They use only the lower triangle of a
// column-major matrix, whose columns are `stride` apart.
namespace graphd::kernels {

// y += scale matrix x.
void AddSymmetricProduct(int64_t size, const double* matrix, int64_t stride, const double* x,
                         double* y, double scale);

// matrix += scale (u v' + v u').
void AddOuterProducts(int64_t size, double* matrix, int64_t stride, const double* u,
                      const double* v, double scale);

}  // namespace graphd::kernels
