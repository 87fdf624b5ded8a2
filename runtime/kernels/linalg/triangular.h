#pragma once

#include "runtime/kernels/linalg/linalg.h"
#include "runtime/kernels/products/gemm.h"

namespace graphd::kernels {

// One triangle of a square matrix.
struct TriangularMatrix {
  Matrix<const double> elements;
  int64_t size;
  Triangle triangle;
  bool has_unit_diagonal = false;  // Which is then not read.
};

// Replaces x by the solution of matrix solution = x. The elements of a row of x are adjacent.
void SolveInPlace(const TriangularMatrix& matrix, Matrix<double> x, int64_t columns,
                  const Workspace& workspace);

}  // namespace graphd::kernels
