#pragma once

#include "client/workflow/dynamics/driver.h"
#include "client/workflow/dynamics/potential.h"

namespace graphd::workflow {

// One structure under one driver.
struct Simulation {
  // The first `members` of the committee take part. Fails if the structure does not suit.
  Simulation(Structure structure, Driver driver, const Potter& potter, size_t members);
  // The one that Save has left in a folder, for a job.
  static Simulation Load(const fs::path& folder);
  void Save(const fs::path& folder) const;

  // Of all that the trajectory depends on.
  std::string Key() const;

  Structure structure;  // With the driver's constraint.
  Driver driver;
  std::vector<Potential> committee;
  Setting potter_recipe;
};

}  // namespace graphd::workflow
