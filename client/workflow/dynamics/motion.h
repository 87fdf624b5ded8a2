#pragma once

#include <map>

#include "client/workflow/dynamics/driver.h"
#include "client/workflow/dynamics/potential.h"

namespace graphd::workflow {

// All that a simulation carries from step to step, by name: what changes, and its parameters, so
// that simulations of the same atoms can share a graph.
template <class T>
using State = std::map<std::string, T>;

// An atom that goes further in one step, in Å, shows that the simulation has blown up. A rough
// model can kick one by a few, and a thermostat recovers from that.
inline constexpr double kLongestMove = 20;

// The state before anything is known of the forces.
State<Tensor> InitialState(const Structure& structure, const Driver& driver);

// A state in a graph, and the pieces that the integrators take it forward with.
class Motion {
 public:
  Motion(Daemon& daemon, const Potential& potential, const Structure& structure,
         State<Output> state);

  const State<Output>& state() const { return state_; }
  Output& operator[](const std::string& name) { return state_.at(name); }

  Output Op(const char* op, std::vector<Input> inputs, const Attrs& attrs = {}) const;
  Output Select(const Output& condition, Input yes, Input no) const;
  // Over atoms and coordinates.
  Output Total(const Output& x) const;
  Output FreeForces() const;
  Output KineticEnergy() const;

  void MoveBy(const Output& displacement);
  void UpdateForces();
  // Works out the kinetic energy and the largest force, and whether to go on.
  void Observe();

 private:
  Daemon& daemon_;
  const Potential& potential_;
  const Structure& structure_;
  State<Output> state_;
};

}  // namespace graphd::workflow
