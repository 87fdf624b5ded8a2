#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "runtime/kernels/workspace.h"

namespace graphd::kernels {

// Turns columns (x, y) into (cos x + sin y, cos y - sin x).
struct Rotation {
  int64_t x;
  int64_t y;
  double cos;
  double sin;
};

// Rotates the columns of a square, column-major matrix. Each rotation alone would stream two
// columns from memory; so they are gathered, and then applied to one band of rows at a time.
class RotationQueue {
 public:
  // With a size of zero, rotations are dropped.
  RotationQueue(double* matrix, int64_t size, const Workspace& workspace)
      : matrix_(matrix), size_(size), workspace_(workspace) {}

  void Add(const Rotation& rotation) {
    if (size_ <= kFewRows) return ApplyNow(rotation);
    pending_.push_back(rotation);
    if (pending_.size() == kMostPending) Flush();
  }
  void Flush();

 private:
  static constexpr size_t kMostPending = 1 << 14;
  static constexpr int64_t kFewRows = 8;

  void ApplyNow(const Rotation& rotation) {
    for (int64_t row = 0; row < size_; ++row) {
      double& x = matrix_[rotation.x * size_ + row];
      double& y = matrix_[rotation.y * size_ + row];
      y = rotation.cos * y - rotation.sin * std::exchange(x, rotation.cos * x + rotation.sin * y);
    }
  }

  double* const matrix_;
  const int64_t size_;
  const Workspace& workspace_;
  std::vector<Rotation> pending_;
};

}  // namespace graphd::kernels
