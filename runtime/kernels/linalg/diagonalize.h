#pragma once

#include <span>

#include "runtime/kernels/linalg/rotations.h"
#include "runtime/kernels/products/gemm.h"

// Implicit QR iteration with Wilkinson's shift, which is the second half of the SVD and of the
// symmetric eigenproblem. We run it ourselves because the divide-and-conquer SVD of Eigen 3.4.0
// gives wrong answers on some matrices with repeated singular values, and its Jacobi SVD takes
// minutes where this takes a second.
//
// The elements are finite and scaled to about 1. `diagonal` becomes the values, in no order, and
// `beside`, which is one shorter, is used up. The queues are flushed.
namespace graphd::kernels {

// Of an upper bidiagonal matrix. Some of the values may come out negative.
void DiagonalizeBidiagonal(std::span<double> diagonal, std::span<double> beside,
                           RotationQueue& left, RotationQueue& right, const Workspace& workspace);

// Of a symmetric tridiagonal matrix.
void DiagonalizeTridiagonal(std::span<double> diagonal, std::span<double> beside,
                            RotationQueue& vectors, const Workspace& workspace);

// For a tiny matrix that is not wide, where reflections would take longer to set up. Only the
// diagonal and the elements above it mean anything afterwards.
void BidiagonalizeByRotations(Matrix<double> matrix, int64_t rows, int64_t columns,
                              RotationQueue& left, RotationQueue& right);

}  // namespace graphd::kernels
