#pragma once

#include "client/workflow/dynamics/motion.h"

namespace graphd::workflow {

struct Integrator {
  std::string_view name;
  // What it adds to the state that all have.
  State<Tensor> (*own_state)(const Structure&, const Driver&);
  // From positions and their forces to the next ones.
  void (*step)(Motion&);
};

const Integrator& IntegratorOf(Method method);

}  // namespace graphd::workflow
