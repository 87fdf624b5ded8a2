#pragma once

#include "runtime/core/tensor.h"
#include "runtime/kernels/workspace.h"

// Each works on the matrices in the last two axes of float or double tensors, and computes in
// double. Inputs have any strides; outputs are dense, and their shapes say what is wanted.
namespace graphd::kernels {

enum class Triangle { kLower, kUpper };

// These two fail with kBadValue on a matrix that is singular or holds a NaN.
void Solve(const Tensor& matrix, const Tensor& rhs, Tensor& solution, const Workspace& workspace);
void Invert(const Tensor& matrix, Tensor& inverse, const Workspace& workspace);

void Determinant(const Tensor& matrix, Tensor& determinant, const Workspace& workspace);
void LogDeterminant(const Tensor& matrix, Tensor& sign, Tensor& logarithm,
                    const Workspace& workspace);

// Both factors in one matrix, and for each of its rows the input's row, as a double. Fails with
// kBadValue on a singular matrix.
void Lu(const Tensor& matrix, Tensor& factors, Tensor& rows, const Workspace& workspace);

// Reads one triangle, and broadcasts the batches. A zero on the diagonal gives infinities.
void SolveTriangular(const Tensor& matrix, Triangle triangle, const Tensor& rhs, Tensor& solution,
                     const Workspace& workspace);

// Reads the lower triangle. The factor of a matrix that is not positive definite is NaN.
void Cholesky(const Tensor& matrix, Tensor& factor, const Workspace& workspace);

void Qr(const Tensor& matrix, Tensor& q, Tensor& r, const Workspace& workspace);

// The values descend. `u` and `v` may both be null. All is NaN for a matrix that is not finite.
void Svd(const Tensor& matrix, Tensor& values, Tensor* u, Tensor* v, const Workspace& workspace);

// Reads the lower triangle, and fails with kBadValue if that is not finite. The values ascend.
// `vectors` may be null.
void SymmetricEigen(const Tensor& matrix, Tensor& values, Tensor* vectors,
                    const Workspace& workspace);

}  // namespace graphd::kernels
