#include "client/workflow/dynamics/motion.h"

#include "client/workflow/dynamics/integrators.h"
#include "client/workflow/dynamics/velocities.h"

namespace graphd::workflow {
namespace {

Tensor TensorOf(std::span<const Vector3> rows) {
  return Tensor::FromBytes(DType::kFloat64, {std::ssize(rows), 3}, std::as_bytes(rows));
}

}  // namespace

State<Tensor> InitialState(const Structure& structure, const Driver& driver) {
  std::vector<Vector3> mobility = structure.mobility;
  mobility.resize(structure.size(), {1, 1, 1});
  std::vector<Vector3> inverse_masses;
  for (size_t i = 0; i < structure.size(); ++i)
    inverse_masses.push_back(1 / structure.mass(i) * mobility[i]);
  const Tensor zero = Tensor::Scalar(0.0);
  State<Tensor> state = {
      {"step", Tensor::Scalar<int64_t>(0)},
      {"positions", TensorOf(structure.positions)},
      {"momenta", TensorOf(InitialMomenta(structure, driver))},
      {"cell", TensorOf(structure.PeriodicCell())},
      {"mobility", TensorOf(mobility)},
      {"inverse_masses", TensorOf(inverse_masses)},
      {"tolerance", Tensor::Scalar(driver.method == Method::kFire ? driver.largest_force : 0.0)},
      {"energy", zero},
      {"forces", TensorOf(std::vector<Vector3>(structure.size()))},
      {"virial", TensorOf(Matrix3{})},
      {"kinetic_energy", zero},
      {"largest_force", zero},
      {"largest_move", zero},
      {"goes_on", Tensor::Scalar(true)}};
  state.merge(IntegratorOf(driver.method).own_state(structure, driver));
  return state;
}

Motion::Motion(Daemon& daemon, const Potential& potential, const Structure& structure,
               State<Output> state)
    : daemon_(daemon), potential_(potential), structure_(structure), state_(std::move(state)) {}

Output Motion::Op(const char* op, std::vector<Input> inputs, const Attrs& attrs) const {
  return daemon_.session().Op(op, std::move(inputs), attrs);
}

Output Motion::Select(const Output& condition, Input yes, Input no) const {
  return Op("SelectV2", {condition, std::move(yes), std::move(no)});
}

Output Motion::Total(const Output& x) const { return Op("Sum", {x, {0, 1}}); }

Output Motion::FreeForces() const { return state_.at("forces") * state_.at("mobility"); }

Output Motion::KineticEnergy() const {
  const Output& momenta = state_.at("momenta");
  return 0.5 * Total(momenta * momenta * state_.at("inverse_masses"));
}

// A wild move ends the simulation with this step. It is not made, so the potential sees no NaN.
void Motion::MoveBy(const Output& displacement) {
  const Output distance = Op("Abs", {displacement});
  state_["largest_move"] = Op("Max", {distance, {0, 1}});
  state_["positions"] = state_["positions"] + Select(distance < kLongestMove, displacement, 0.0);
}

void Motion::UpdateForces() {
  const Prediction prediction = potential_.predict(
      daemon_,
      {structure_.elements, structure_.has_periodic_axis(), state_["positions"], state_["cell"]});
  state_["energy"] = prediction.energy;
  state_["forces"] = prediction.forces;
  state_["virial"] = prediction.virial;
}

void Motion::Observe() {
  const Output forces = FreeForces();
  const Output kinetic = state_["kinetic_energy"] = KineticEnergy();
  const Output force = state_["largest_force"] =
      Op("Sqrt", {Op("Max", {Op("Sum", {forces * forces, 1}), 0})});
  const Output sound = Op("LogicalAnd", {Op("IsFinite", {state_["energy"] + kinetic + force}),
                                         state_["largest_move"] < kLongestMove});
  state_["goes_on"] = Op("LogicalAnd", {sound, force >= state_["tolerance"]});
}

}  // namespace graphd::workflow
