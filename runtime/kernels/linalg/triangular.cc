#include "runtime/kernels/linalg/triangular.h"

#include "runtime/kernels/products/matmul.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/linalg/triangular.cc"
#include <hwy/foreach_target.h>

#include "runtime/kernels/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace graphd::kernels::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<double> kDoubles;
// Substitution takes blocks up to this size; the rest of the work is products.
constexpr int64_t kBlock = 8;

// These two leave minus the solution in x, so that a product can add to the rows that remain.
HWY_FLATTEN void Substitute(const TriangularMatrix& matrix, Matrix<double> x, int64_t columns) {
  const auto row_at = [&](int64_t step) {
    return matrix.triangle == Triangle::kLower ? step : matrix.size - 1 - step;
  };
  ForEachVector(kDoubles, columns, [&](int64_t j, auto part) HWY_ATTR {
    hn::Vec<decltype(kDoubles)> solved[kBlock];
    for (int64_t step = 0; step < matrix.size; ++step) {
      const int64_t row = row_at(step);
      auto rest = part.Load(kDoubles, &x(row, j));
      for (int64_t k = 0; k < step; ++k) {
        rest = hn::MulAdd(hn::Set(kDoubles, matrix.elements(row, row_at(k))), solved[k], rest);
      }
      solved[step] = matrix.has_unit_diagonal
                         ? hn::Neg(rest)
                         : rest / hn::Set(kDoubles, -matrix.elements(row, row));
    }
    for (int64_t step = 0; step < matrix.size; ++step)
      part.Store(solved[step], kDoubles, &x(row_at(step), j));
  });
}

// The half that stands alone is solved first, and then taken out of the other.
void SolveByHalves(const TriangularMatrix& matrix, Matrix<double> x, int64_t columns,
                   const Workspace& workspace) {
  if (matrix.size <= kBlock) return Substitute(matrix, x, columns);
  const int64_t half = (matrix.size / 2 + kBlock - 1) / kBlock * kBlock;
  const int64_t rest = matrix.size - half;
  const int64_t first = matrix.triangle == Triangle::kLower ? 0 : rest;
  const int64_t second = matrix.triangle == Triangle::kLower ? half : 0;
  const auto solve = [&](int64_t begin, int64_t size) {
    SolveByHalves(
        {matrix.elements.From(begin, begin), size, matrix.triangle, matrix.has_unit_diagonal},
        x.From(begin, 0), columns, workspace);
  };
  solve(first, half);
  MatMul({rest,
          half,
          columns,
          matrix.elements.From(second, first),
          {&x(first, 0), x.row_stride},
          x.From(second, 0),
          /*accumulate=*/true},
         workspace);
  solve(second, rest);
}

void SolveColumns(const TriangularMatrix& matrix, Matrix<double> x, int64_t columns,
                  const Workspace& workspace) {
  SolveByHalves(matrix, x, columns, workspace);
  for (int64_t row = 0; row < matrix.size; ++row) {
    ForEachVector(kDoubles, columns, [&](int64_t j, auto part) HWY_ATTR {
      part.Store(hn::Neg(part.Load(kDoubles, &x(row, j))), kDoubles, &x(row, j));
    });
  }
}

}  // namespace
}  // namespace graphd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphd::kernels {

HWY_EXPORT(SolveColumns);

void SolveInPlace(const TriangularMatrix& matrix, Matrix<double> x, int64_t columns,
                  const Workspace& workspace) {
  constexpr int64_t kStrip = 48;
  constexpr int64_t kLargeSize = 512;
  constexpr int64_t kWorthSharing = 1 << 22;
  if (matrix.size == 0 || columns == 0) return;
  const auto solve = [&](int64_t begin, int64_t end, const Workspace& own) {
    HWY_DYNAMIC_DISPATCH(SolveColumns)(matrix, x.From(0, begin), end - begin, own);
  };
  // The products of a large matrix share out well. Of a small one each thread takes some columns,
  // if there are enough to pay for bringing the operands to its cache.
  if (matrix.size >= kLargeSize) return solve(0, columns, workspace);
  if (matrix.size * matrix.size * columns < kWorthSharing)
    return solve(0, columns, workspace.Serial());
  workspace.ForEachRange(
      columns, 0.01 * matrix.size * matrix.size, kStrip,
      [&](int64_t begin, int64_t end) { solve(begin, end, workspace.Serial()); });
}

}  // namespace graphd::kernels
#endif
