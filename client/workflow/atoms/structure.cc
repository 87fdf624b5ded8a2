#include "client/workflow/atoms/structure.h"

#include <cmath>

namespace graphd::workflow {
namespace {

constexpr double kVacuum = 1e8;

// A unit vector at right angles to both, either of which may be zero.
Vector3 Normal(const Vector3& a, const Vector3& b) {
  Vector3 best = Cross(a, b);
  if (Dot(best, best) == 0) {
    for (const Vector3& axis : Matrix3{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}) {
      const Vector3 other = Cross(Dot(a, a) > 0 ? a : b, axis);
      if (Dot(other, other) > Dot(best, best)) best = other;
    }
  }
  return Dot(best, best) > 0 ? 1 / std::sqrt(Dot(best, best)) * best : Vector3{1, 0, 0};
}

}  // namespace

Matrix3 Structure::PeriodicCell() const {
  Matrix3 box{};
  for (int axis = 0; axis < 3; ++axis) {
    if (periodic[axis]) box[axis] = cell[axis];
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (!periodic[axis]) box[axis] = kVacuum * Normal(box[(axis + 1) % 3], box[(axis + 2) % 3]);
  }
  return box;
}

}  // namespace graphd::workflow
