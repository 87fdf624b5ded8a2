#pragma once

#include "client/workflow/dynamics/motion.h"
#include "client/workflow/dynamics/simulation.h"

namespace graphd::workflow {

// A simulation in the daemon. Its state stays in handles there, and a copy comes back with each
// Run.
class Replica {
 public:
  Replica(const Simulation& simulation, State<Tensor> state, Services& services);

  const State<Tensor>& state() const { return copy_; }
  int64_t step() const { return copy_.at("step").scalar<int64_t>(); }
  // False once it has converged or blown up.
  bool goes_on() const { return copy_.at("goes_on").scalar<bool>(); }

  // Evaluates the first positions.
  void Start();
  // One Run, which ends early if the simulation cannot go on.
  void AdvanceTo(int64_t step);
  // Across the committee: the largest, least and mean deviation of the virial and then the forces.
  Tensor Deviations();

 private:
  struct Graph;

  static Graph Build(const Simulation& simulation, const State<Tensor>& state, Daemon& daemon);
  Request RequestOnState() const;
  void Replace(const State<Output>& next, Request request);

  Services& services_;
  State<Tensor> copy_;
  State<Handle> handles_;
  const Graph& graph_;
};

}  // namespace graphd::workflow
