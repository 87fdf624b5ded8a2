#include "runtime/kernels/atoms/environment.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace graphd::kernels {
namespace {

struct Candidate {
  int32_t type;
  float squared;  // DeePMD ranks neighbours in single precision.
  int32_t atom;
  Vector3 offset;

  bool operator<(const Candidate& other) const {
    return std::tie(type, squared, atom, offset) <
           std::tie(other.type, other.squared, other.atom, other.offset);
  }
};

// Keeps the nearest neighbours of each type, in memory that does not grow with their number.
class Nearest {
 public:
  Nearest(std::span<const int64_t> slots_by_type, int64_t slots, const Workspace& workspace)
      : slots_by_type_(slots_by_type),
        capacity_(2 * slots + 1),
        memory_(workspace.Scratch(capacity_ * sizeof(Candidate))) {}

  void Clear() { size_ = 0; }
  void Add(const Candidate& candidate) {
    if (size_ == capacity_) Sorted();
    memory_.as<Candidate>()[size_++] = candidate;
  }

  // By type and then distance.
  std::span<const Candidate> Sorted() {
    Candidate* const all = memory_.as<Candidate>();
    std::sort(all, all + size_);
    int64_t kept = 0;
    for (int64_t i = 0, rank = 0, type = -1; i < size_; ++i) {
      rank = all[i].type == type ? rank + 1 : 0;
      type = all[i].type;
      if (rank < slots_by_type_[type]) all[kept++] = all[i];
    }
    size_ = kept;
    return {all, all + size_};
  }

 private:
  const std::span<const int64_t> slots_by_type_;
  const int64_t capacity_;
  Buffer memory_;
  int64_t size_ = 0;
};

// What a neighbour puts into a slot, before it is normalised.
struct Slot {
  double components[kSlotComponents] = {};
  Vector3 derivatives[kSlotComponents] = {};
  Vector3 offset = {};
  int32_t neighbour = -1;
};

Slot Describe(const Candidate& neighbour, const EnvironmentModel& model) {
  const Vector3& d = neighbour.offset;
  const double r = std::sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
  const double inverse = 1 / r;
  const double width = model.cutoff - model.smooth_from;
  const double u = std::clamp((r - model.smooth_from) / width, 0.0, 1.0);
  const double s = 1 + u * u * u * (-10 + u * (15 - 6 * u));
  const double slope = -30 * u * u * (1 - u) * (1 - u) / width;
  // The components are s/r and d s/r². These are minus the slopes of s/r and s/r², over r.
  const double radial = (s * inverse - slope) * inverse * inverse;
  const double angular = (2 * s * inverse - slope) * inverse * inverse * inverse;
  const double weight = s * inverse * inverse;

  Slot slot{.components = {s * inverse}, .offset = d, .neighbour = neighbour.atom};
  for (int a = 0; a < 3; ++a) {
    slot.components[1 + a] = d[a] * weight;
    slot.derivatives[0][a] = d[a] * radial;
    for (int b = 0; b < 3; ++b) slot.derivatives[1 + a][b] = d[a] * d[b] * angular;
    slot.derivatives[1 + a][a] -= weight;
  }
  return slot;
}

void Store(const Slot& slot, const EnvironmentModel& model, int64_t statistics, int64_t index,
           const Environment& result) {
  for (int64_t c = 0; c < kSlotComponents; ++c) {
    const int64_t from = statistics * kSlotComponents + c;
    const int64_t to = index * kSlotComponents + c;
    const double scale = 1 / model.deviation[from];
    result.components[to] = (slot.components[c] - model.average[from]) * scale;
    for (int a = 0; a < 3; ++a) result.derivatives[to][a] = slot.derivatives[c][a] * scale;
  }
  result.offsets[index] = slot.offset;
  result.neighbours[index] = slot.neighbour;
}

// Threads work out the force in each slot, and then one of them hands all to `add`, in order.
template <class Add>
void ForEachPairForce(const EnvironmentGradient& gradient, const Workspace& workspace, Add add) {
  const int64_t count = gradient.atoms * gradient.slots;
  Buffer memory = workspace.Scratch(count * sizeof(Vector3));
  Vector3* const forces = memory.as<Vector3>();
  workspace.ForEachRange(count, 4, 8, [&](int64_t begin, int64_t end) {
    for (int64_t slot = begin; slot < end; ++slot) {
      if (gradient.neighbours[slot] < 0) continue;
      Vector3 force{};
      for (int64_t c = slot * kSlotComponents; c < (slot + 1) * kSlotComponents; ++c) {
        for (int a = 0; a < 3; ++a)
          force[a] += gradient.by_component[c] * gradient.derivatives[c][a];
      }
      forces[slot] = force;
    }
  });
  for (int64_t atom = 0; atom < gradient.atoms; ++atom) {
    workspace.CheckCancelled();
    for (int64_t slot = atom * gradient.slots; slot < (atom + 1) * gradient.slots; ++slot) {
      if (gradient.neighbours[slot] >= 0) add(atom, slot, gradient.neighbours[slot], forces[slot]);
    }
  }
}

}  // namespace

void DescribeEnvironments(const Atoms& atoms, const EnvironmentModel& model,
                          const Environment& result, const Workspace& workspace) {
  const std::span by_type = model.slots_by_type;
  const int64_t slots = std::accumulate(by_type.begin(), by_type.end(), int64_t{0});
  const NeighbourSearch search(atoms, model.cutoff, workspace);
  workspace.ForEachRange(atoms.size(), 500 + 50.0 * slots, 1, [&](int64_t begin, int64_t end) {
    Nearest nearest(by_type, slots, workspace);
    for (int64_t atom = begin; atom < end; ++atom) {
      nearest.Clear();
      search.ForEachNeighbour(atom, [&](int32_t other, const Vector3& offset, double squared) {
        nearest.Add({atoms.types[other], static_cast<float>(squared), other, offset});
      });
      const std::span found = nearest.Sorted();
      auto next = found.begin();
      for (int64_t type = 0, slot = 0; type < std::ssize(by_type); ++type) {
        for (const int64_t last = slot + by_type[type]; slot < last; ++slot) {
          const bool filled = next != found.end() && next->type == type;
          Store(filled ? Describe(*next++, model) : Slot(), model, atoms.types[atom] * slots + slot,
                atom * slots + slot, result);
        }
      }
    }
  });
}

void EnvironmentForces(const EnvironmentGradient& gradient, Vector3* forces,
                       const Workspace& workspace) {
  std::fill_n(forces, gradient.atoms, Vector3{});
  ForEachPairForce(gradient, workspace, [&](int64_t atom, int64_t, int64_t other, Vector3 force) {
    for (int a = 0; a < 3; ++a) forces[atom][a] -= force[a];
    for (int a = 0; a < 3; ++a) forces[other][a] += force[a];
  });
}

void EnvironmentVirials(const EnvironmentGradient& gradient, const Vector3* offsets, Vector3* total,
                        Vector3* by_atom, const Workspace& workspace) {
  std::fill_n(by_atom, 3 * gradient.atoms, Vector3{});
  ForEachPairForce(gradient, workspace, [&](int64_t, int64_t slot, int64_t other, Vector3 force) {
    const Vector3 offset = offsets[slot];
    for (int a = 0; a < 3; ++a) {
      for (int b = 0; b < 3; ++b) by_atom[3 * other + a][b] += force[a] * offset[b];
    }
  });
  std::fill_n(total, 3, Vector3{});
  for (int64_t row = 0; row < 3 * gradient.atoms; ++row) {
    for (int b = 0; b < 3; ++b) total[row % 3][b] += by_atom[row][b];
  }
}

}  // namespace graphd::kernels
