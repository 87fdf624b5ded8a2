#pragma once

#include <span>

#include "runtime/kernels/atoms/neighbours.h"

// The smooth environment matrix of DeePMD, and the chain rule back through it. Each atom has slots
// for its neighbours, and each slot four components: s(r) (1/r, x/r², y/r², z/r²).
namespace graphd::kernels {

inline constexpr int64_t kSlotComponents = 4;

struct EnvironmentModel {
  double cutoff;
  double smooth_from;
  std::span<const int64_t> slots_by_type;
  // For each type of central atom, each slot and each component.
  const double* average;
  const double* deviation;
};

// By atom and slot.
struct Environment {
  double* components;
  Vector3* derivatives;  // Of each component, by the position of the central atom.
  Vector3* offsets;
  int32_t* neighbours;  // -1 in an empty slot.
};

// The nearest neighbours of each type fill that type's slots, and the rest are dropped.
void DescribeEnvironments(const Atoms& atoms, const EnvironmentModel& model,
                          const Environment& result, const Workspace& workspace);

struct EnvironmentGradient {
  int64_t atoms;
  int64_t slots;
  const double* by_component;  // Of the energy.
  const Vector3* derivatives;
  const int32_t* neighbours;  // Each is negative or below `atoms`.
};

// These add up in one order, however many threads help.
void EnvironmentForces(const EnvironmentGradient& gradient, Vector3* forces,
                       const Workspace& workspace);
// Three rows in `total`, and as many for each atom in `by_atom`.
void EnvironmentVirials(const EnvironmentGradient& gradient, const Vector3* offsets, Vector3* total,
                        Vector3* by_atom, const Workspace& workspace);

}  // namespace graphd::kernels
