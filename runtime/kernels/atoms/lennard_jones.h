#pragma once

#include "runtime/kernels/atoms/neighbours.h"

namespace graphd::kernels {

// 4 ε ((σ/r)¹² − (σ/r)⁶) for each pair within the cutoff.
struct LennardJones {
  int64_t types;
  // For each pair of types.
  const double* epsilon;
  const double* sigma;
  double cutoff;
  // From here a polynomial takes the energy and the force to zero. If that is not below the cutoff,
  // the energy is shifted to zero there instead.
  double smooth_from;

  // Returns the energy. The virial has three rows. No sum depends on how many threads help.
  double Evaluate(const Atoms& atoms, Vector3* forces, Vector3* virial,
                  const Workspace& workspace) const;
};

}  // namespace graphd::kernels
