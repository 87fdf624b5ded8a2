#include "runtime/kernels/linalg/diagonalize.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "runtime/core/error.h"

namespace graphd::kernels {
namespace {

// Two or three are the rule.
constexpr int64_t kMostSweepsPerValue = 60;

// The rotation that turns (x, y) into (length, 0).
struct Givens {
  Givens(double x, double y) : length(std::sqrt(x * x + y * y)) {
    // Below this the squares have lost their precision, and y is as good as zero.
    if (length < 1e-150) {
      length = x;
    } else {
      cos = x / length;
      sin = y / length;
    }
  }

  void Apply(double& x, double& y) const {
    y = cos * y - sin * std::exchange(x, cos * x + sin * y);
  }
  Rotation Of(int64_t x, int64_t y) const { return {x, y, cos, sin}; }

  double length;
  double cos = 1;
  double sin = 0;
};

// The eigenvalue of [[first, beside], [beside, last]] that is nearer to `last`.
double WilkinsonShift(double first, double beside, double last) {
  const double half_gap = (first - last) / 2;
  const double radius = std::sqrt(half_gap * half_gap + beside * beside);
  return last - beside * beside / (half_gap + std::copysign(radius, half_gap));
}

// What rounding has already blurred.
double NoiseOf(std::span<const double> diagonal, std::span<const double> beside) {
  double largest = 0;
  for (const std::span<const double> elements : {diagonal, beside}) {
    for (const double element : elements) largest = std::max(largest, std::abs(element));
  }
  return 2 * std::numeric_limits<double>::epsilon() * largest;
}

// Calls `sweep(first, last)` on the lowest block that is still coupled, until none is.
template <class Sweep>
void SweepUntilDiagonal(std::span<const double> beside, double noise, const Workspace& workspace,
                        Sweep sweep) {
  const auto coupled = [&](int64_t i) { return i > 0 && std::abs(beside[i - 1]) > noise; };
  int64_t sweeps_left = kMostSweepsPerValue * std::ssize(beside);
  for (int64_t last = std::ssize(beside); last > 0; --last) {
    while (coupled(last)) {
      Require(sweeps_left-- > 0, kBadValue, "the decomposition did not converge");
      workspace.CheckCancelled();
      int64_t first = last;
      while (coupled(first)) --first;
      sweep(first, last);
    }
  }
}

// In these three, d is the diagonal and e lies beside it.

// A zero on the diagonal would stall a sweep. The rest of its row is rotated into the rows below.
void ClearRow(std::span<double> d, std::span<double> e, int64_t row, int64_t last,
              RotationQueue& left) {
  double stray = std::exchange(e[row], 0);
  for (int64_t i = row + 1; i <= last; ++i) {
    const Givens givens(d[i], std::exchange(stray, 0));
    d[i] = givens.length;
    if (i < last) givens.Apply(e[i], stray);
    left.Add(givens.Of(i, row));
  }
}

// The shifted first rotation makes a bulge, which the others chase down and out of the block.
void SweepBidiagonal(std::span<double> d, std::span<double> e, int64_t first, int64_t last,
                     RotationQueue& left, RotationQueue& right) {
  const double above = last - 1 > first ? e[last - 2] : 0;
  const double shift =
      WilkinsonShift(d[last - 1] * d[last - 1] + above * above, d[last - 1] * e[last - 1],
                     d[last] * d[last] + e[last - 1] * e[last - 1]);
  double bulge = d[first] * e[first];
  for (int64_t i = first; i < last; ++i) {
    const Givens columns(i > first ? e[i - 1] : d[i] * d[i] - shift, std::exchange(bulge, 0));
    if (i > first) e[i - 1] = columns.length;
    columns.Apply(d[i], e[i]);
    columns.Apply(bulge, d[i + 1]);
    right.Add(columns.Of(i, i + 1));

    const Givens rows(d[i], std::exchange(bulge, 0));
    d[i] = rows.length;
    rows.Apply(e[i], d[i + 1]);
    if (i + 1 < last) rows.Apply(bulge, e[i + 1]);
    left.Add(rows.Of(i, i + 1));
  }
}

void SweepTridiagonal(std::span<double> d, std::span<double> e, int64_t first, int64_t last,
                      RotationQueue& vectors) {
  const double shift = WilkinsonShift(d[last - 1], e[last - 1], d[last]);
  double bulge = e[first];
  for (int64_t i = first; i < last; ++i) {
    const Givens givens(i > first ? e[i - 1] : d[i] - shift, std::exchange(bulge, 0));
    if (i > first) e[i - 1] = givens.length;
    double below = e[i];
    givens.Apply(d[i], below);
    givens.Apply(e[i], d[i + 1]);
    givens.Apply(d[i], e[i]);
    givens.Apply(below, d[i + 1]);
    if (i + 1 < last) givens.Apply(bulge, e[i + 1]);
    vectors.Add(givens.Of(i, i + 1));
  }
}

}  // namespace

void BidiagonalizeByRotations(Matrix<double> matrix, int64_t rows, int64_t columns,
                              RotationQueue& left, RotationQueue& right) {
  // Clears a column below `top`, in the matrix or its transpose.
  const auto clear = [](Matrix<double> m, int64_t height, int64_t width, int64_t top,
                        int64_t column, RotationQueue& queue) {
    for (int64_t i = top + 1; i < height; ++i) {
      const Givens givens(m(top, column), m(i, column));
      for (int64_t j = column; j < width; ++j) givens.Apply(m(top, j), m(i, j));
      queue.Add(givens.Of(top, i));
    }
  };
  for (int64_t k = 0; k < columns; ++k) {
    clear(matrix, rows, columns, k, k, left);
    clear(matrix.Transposed(), columns, rows, k + 1, k, right);
  }
}

void DiagonalizeBidiagonal(std::span<double> diagonal, std::span<double> beside,
                           RotationQueue& left, RotationQueue& right, const Workspace& workspace) {
  const double noise = NoiseOf(diagonal, beside);
  SweepUntilDiagonal(beside, noise, workspace, [&](int64_t first, int64_t last) {
    for (int64_t row = last - 1; row >= first; --row) {
      if (std::abs(diagonal[row]) <= noise) return ClearRow(diagonal, beside, row, last, left);
    }
    SweepBidiagonal(diagonal, beside, first, last, left, right);
  });
  left.Flush();
  right.Flush();
}

void DiagonalizeTridiagonal(std::span<double> diagonal, std::span<double> beside,
                            RotationQueue& vectors, const Workspace& workspace) {
  SweepUntilDiagonal(beside, NoiseOf(diagonal, beside), workspace,
                     [&](int64_t first, int64_t last) {
                       SweepTridiagonal(diagonal, beside, first, last, vectors);
                     });
  vectors.Flush();
}

}  // namespace graphd::kernels
