#pragma once

#include "client/workflow/dynamics/simulation.h"
#include "client/workflow/store/record.h"

namespace graphd::workflow {

inline constexpr std::string_view kNotConverged = "not converged";

// A simulation and its folder.
struct Candidate {
  bool is_over() const { return record.state >= Record::State::kFailed; }
  bool ran_out_of_steps() const { return record.note.starts_with(kNotConverged); }

  Simulation simulation;
  fs::path folder;
  Record record;
};

// Runs the simulation from its checkpoint, or else from the start, and updates the record. It stays
// unfinished if it is interrupted, or if another process has its folder. One that blows up is
// recorded as failed; any other failure is thrown, and a later run tries again.
// The console must have been told to expect all the driver's steps.
void Simulate(Candidate& candidate, Services& services);

}  // namespace graphd::workflow
