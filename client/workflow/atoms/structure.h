#pragma once

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "client/workflow/atoms/elements.h"

namespace graphd::workflow {

// The units are ASE's: Å, eV and daltons, which make a unit of time of about 10 fs.
inline constexpr double kFemtosecond = 0.09822694788464063;
inline constexpr double kBoltzmann = 8.617330337217213e-05;

using Vector3 = std::array<double, 3>;
using Matrix3 = std::array<Vector3, 3>;

inline double Dot(const Vector3& a, const Vector3& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
inline Vector3 Cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
inline Vector3 operator*(double k, const Vector3& a) { return {k * a[0], k * a[1], k * a[2]}; }
inline Vector3 operator+(const Vector3& a, const Vector3& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
inline Vector3 operator-(const Vector3& a, const Vector3& b) { return a + -1 * b; }
inline double Determinant(const Matrix3& m) { return Dot(m[0], Cross(m[1], m[2])); }

struct Structure {
  size_t size() const { return elements.size(); }
  double mass(size_t atom) const { return masses.empty() ? elements[atom]->mass : masses[atom]; }
  bool has_periodic_axis() const { return periodic[0] || periodic[1] || periodic[2]; }
  // The cell, with each axis that is not periodic made so long that no image is ever in reach.
  Matrix3 PeriodicCell() const;

  std::vector<const Element*> elements;
  std::vector<Vector3> positions;
  Matrix3 cell{};
  std::array<bool, 3> periodic{};
  // Each of these may be empty.
  std::vector<double> masses;
  std::vector<Vector3> momenta;
  std::vector<Vector3> forces;
  std::vector<Vector3> mobility;  // 0 for a coordinate that is frozen, and otherwise 1.
  std::vector<std::pair<std::string, std::string>> info;
};

}  // namespace graphd::workflow
