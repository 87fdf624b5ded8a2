#include "client/workflow/dynamics/velocities.h"

#include <cmath>
#include <random>

namespace graphd::workflow {
namespace {

using Vectors = std::vector<Vector3>;

void StopFrozen(const Structure& structure, Vectors& momenta) {
  for (size_t atom = 0; atom < structure.mobility.size(); ++atom) {
    for (int k = 0; k < 3; ++k)
      momenta[atom][k] = structure.mobility[atom][k] != 0 ? momenta[atom][k] : 0;
  }
}

Vectors OwnMomenta(const Structure& structure) {
  Vectors momenta = structure.momenta;
  momenta.resize(structure.size());
  StopFrozen(structure, momenta);
  return momenta;
}

double Kinetic(const Structure& structure, const Vectors& momenta) {
  double energy = 0;
  for (size_t i = 0; i < momenta.size(); ++i)
    energy += Dot(momenta[i], momenta[i]) / structure.mass(i) / 2;
  return energy;
}

// The atoms that can move, as one body.
class Body {
 public:
  explicit Body(const Structure& structure) : structure_(structure) {
    for (size_t atom = 0; atom < structure.size(); ++atom) {
      if (!structure.mobility.empty() && structure.mobility[atom] == Vector3{}) continue;
      atoms_.push_back(atom);
      mass_ += structure.mass(atom);
      centre_ = centre_ + structure.mass(atom) * structure.positions[atom];
    }
    centre_ = 1 / mass_ * centre_;
  }

  size_t size() const { return atoms_.size(); }

  void RemoveTranslation(Vectors& momenta) const {
    Vector3 total{};
    for (const size_t i : atoms_) total = total + momenta[i];
    for (const size_t i : atoms_) momenta[i] = momenta[i] - structure_.mass(i) / mass_ * total;
  }

  // A linear body has no inertia about its axis. A trace of it makes the tensor invertible, and a
  // second round takes out the error of that.
  void RemoveRotation(Vectors& momenta) const {
    Matrix3 inertia{};
    for (const size_t i : atoms_) {
      for (int k = 0; k < 3; ++k) {
        inertia[k] = inertia[k] - structure_.mass(i) * Arm(i)[k] * Arm(i);
        inertia[k][k] += structure_.mass(i) * Dot(Arm(i), Arm(i)) * (1 + 1e-7);
      }
    }
    const double determinant = Determinant(inertia);
    for (int round = 0; round < 2 && std::isnormal(determinant); ++round) {
      Vector3 angular{};
      for (const size_t i : atoms_) angular = angular + Cross(Arm(i), momenta[i]);
      Vector3 spin{};
      for (int k = 0; k < 3; ++k) {
        spin[k] = Dot(Cross(inertia[(k + 1) % 3], inertia[(k + 2) % 3]), angular) / determinant;
      }
      for (const size_t i : atoms_)
        momenta[i] = momenta[i] - structure_.mass(i) * Cross(spin, Arm(i));
    }
  }

 private:
  Vector3 Arm(size_t atom) const { return structure_.positions[atom] - centre_; }

  const Structure& structure_;
  std::vector<size_t> atoms_;
  double mass_ = 0;
  Vector3 centre_{};
};

}  // namespace

double DegreesOfFreedom(const Structure& structure) {
  double count = 3.0 * static_cast<double>(structure.size());
  for (const Vector3& mobility : structure.mobility) count -= 3 - Dot(mobility, mobility);
  return count;
}

bool KeepsMomenta(const Structure& structure, const Driver& driver) {
  return driver.method != Method::kFire && !driver.ignores_momenta &&
         Kinetic(structure, OwnMomenta(structure)) > 0;
}

std::vector<Vector3> InitialMomenta(const Structure& structure, const Driver& driver) {
  if (driver.method == Method::kFire) return Vectors(structure.size());
  if (KeepsMomenta(structure, driver)) return OwnMomenta(structure);

  Vectors momenta(structure.size());
  std::mt19937_64 random(SeedOrRandom(driver.velocity_seed));
  std::normal_distribution<double> normal;
  for (size_t atom = 0; atom < structure.size(); ++atom) {
    for (double& component : momenta[atom])
      component = std::sqrt(structure.mass(atom)) * normal(random);
  }
  if (const Body body(structure); body.size() > 1) {
    if (driver.removes_translation) body.RemoveTranslation(momenta);
    if (driver.removes_rotation) body.RemoveRotation(momenta);
  }
  StopFrozen(structure, momenta);
  const double wanted = DegreesOfFreedom(structure) * kBoltzmann * driver.temperature / 2;
  const double scale = wanted > 0 ? std::sqrt(wanted / Kinetic(structure, momenta)) : 0;
  for (Vector3& momentum : momenta) momentum = scale * momentum;
  return momenta;
}

int64_t SeedOrRandom(std::optional<int64_t> seed) {
  std::random_device device;
  return seed.value_or(std::uniform_int_distribution<int64_t>()(device));
}

}  // namespace graphd::workflow
