#pragma once

#include "client/workflow/atoms/selection.h"

namespace graphd::workflow {

enum class Method { kFire, kVerlet, kNoseHoover, kLangevin };

// One setting of the node `driver`, in fs, K, Å and eV.
struct Driver {
  // Takes one value for each key, none of them under `init` or `run`.
  explicit Driver(const Setting& settings);

  // Settings that make it again. They hold only what bears on the trajectory.
  Setting Recipe() const;

  Method method;
  int64_t steps;
  int64_t dump_period;
  int64_t checkpoint_period;
  AtomSelection frozen;

  double timestep;
  double temperature;
  double final_temperature;
  double damping_time;
  double friction;
  std::optional<int64_t> velocity_seed;
  std::optional<int64_t> noise_seed;
  bool ignores_momenta;
  bool removes_translation;
  bool removes_rotation;

  double largest_force;
  double longest_step;

  // Files in GDPy's newer style use a committee only when they ask for it.
  bool is_new_style;
};

}  // namespace graphd::workflow
