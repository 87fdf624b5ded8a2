// Each integrator is spelled in ops, so that a loop in the daemon can run it.

#include "client/workflow/dynamics/integrators.h"

#include <cmath>

#include "client/workflow/atoms/xyz.h"
#include "client/workflow/dynamics/velocities.h"

namespace graphd::workflow {
namespace {

State<Tensor> Numbers(const State<double>& numbers) {
  State<Tensor> state;
  for (const auto& [name, number] : numbers) state[name] = Tensor::Scalar(number);
  return state;
}

// Velocity Verlet

State<Tensor> VerletState(const Structure&, const Driver& driver) {
  return Numbers({{"timestep", driver.timestep * kFemtosecond}});
}

void Verlet(Motion& m) {
  const auto kick = [&] { m["momenta"] = m["momenta"] + 0.5 * m["timestep"] * m.FreeForces(); };
  kick();
  m.MoveBy(m["timestep"] * m["momenta"] * m["inverse_masses"]);
  m.UpdateForces();
  kick();
}

// A thermostat acts for half a step on either side of Verlet's.

State<Tensor> ThermostatState(const Driver& driver, State<double> own) {
  const double rise = driver.final_temperature - driver.temperature;
  own.insert({{"timestep", driver.timestep * kFemtosecond},
              {"first_kT", kBoltzmann * driver.temperature},
              {"kT_per_step", kBoltzmann * rise / std::max<double>(driver.steps, 1)}});
  return Numbers(own);
}

template <void (*kHalfStep)(Motion&, const Output& kT, int half)>
void Thermostatted(Motion& m) {
  const Output kT =
      m["first_kT"] + m["kT_per_step"] * m.Op("Cast", {m["step"]}, {{"DstT", DType::kFloat64}});
  kHalfStep(m, kT, 0);
  Verlet(m);
  kHalfStep(m, kT, 1);
}

// Langevin's equation, split as by Bussi and Parrinello. The noise follows from the seed and the
// step, so a simulation that resumes meets the same.

// Simulations that meet the same noise fall into step, so neither two structures nor two stages of
// one may share it.
int64_t NoiseSeed(const Structure& start, const Driver& driver) {
  const std::string digest =
      Digest(std::to_string(SeedOrRandom(driver.noise_seed)) + FormatXyz(start, Digits::kExact));
  return std::stoll(digest.substr(0, 15), nullptr, 16);
}

State<Tensor> LangevinState(const Structure& structure, const Driver& driver) {
  State<Tensor> state =
      ThermostatState(driver, {{"decay", std::exp(-driver.friction * driver.timestep / 2)}});
  state["seed"] = Tensor::Scalar(NoiseSeed(structure, driver));
  return state;
}

void Langevin(Motion& m, const Output& kT, int half) {
  const Output seeds = m.Op("Pack", {m["seed"], 2 * m["step"] + half});
  const Output noise = m.Op("StatelessRandomNormal", {m.Op("Shape", {m["momenta"]}), seeds},
                            {{"dtype", DType::kFloat64}});
  const Output variance =
      m.Op("DivNoNan", {(1 - m["decay"] * m["decay"]) * kT, m["inverse_masses"]});
  m["momenta"] = m["decay"] * m["momenta"] + m.Op("Sqrt", {variance}) * noise;
}

// A chain of Nosé-Hoover thermostats, split as by Martyna, Tuckerman, Tobias and Klein. Each link
// has a rate of friction, and the first acts on the atoms.

constexpr int kLinks = 3;

std::string Rate(int link) { return fmt::format("rate_{}", link); }

State<Tensor> NoseHooverState(const Structure& structure, const Driver& driver) {
  State<double> own = {{"frequency_squared", std::pow(driver.damping_time * kFemtosecond, -2)},
                       {"degrees", std::max(DegreesOfFreedom(structure), 1.0)}};
  for (int link = 0; link < kLinks; ++link) own[Rate(link)] = 0;
  return ThermostatState(driver, own);
}

void NoseHoover(Motion& m, const Output& kT, int) {
  const Output quarter = 0.25 * m["timestep"];
  Output heat = 2 * m.KineticEnergy() / (m["degrees"] * kT);  // 1 on average.
  const auto kick = [&](int link) {
    Output drive =
        link == 0 ? heat * m["frequency_squared"] : m[Rate(link - 1)] * m[Rate(link - 1)];
    if (link == 1) drive = m["degrees"] * drive;
    const Output push = quarter * (drive - m["frequency_squared"]);
    Output& rate = m[Rate(link)];
    if (link + 1 == kLinks) {
      rate = rate + push;
    } else {
      const Output drag = m.Op("Exp", {-0.5 * quarter * m[Rate(link + 1)]});
      rate = (rate * drag + push) * drag;
    }
  };
  for (int link = kLinks - 1; link >= 0; --link) kick(link);
  const Output scale = m.Op("Exp", {-2 * quarter * m[Rate(0)]});
  m["momenta"] = scale * m["momenta"];
  heat = scale * scale * heat;
  for (int link = 0; link < kLinks; ++link) kick(link);
}

// FIRE, with the constants of Bitzek and others, unit masses, and a limit on the length of a step.

constexpr double kFirstMixing = 0.1;
constexpr double kFirstFireTimestep = 0.1;
constexpr double kLongestFireTimestep = 1;
constexpr int kStepsBeforeSpeedingUp = 5;

State<Tensor> FireState(const Structure& structure, const Driver& driver) {
  State<Tensor> state = Numbers({{"timestep", kFirstFireTimestep},
                                 {"mixing", kFirstMixing},
                                 {"steps_downhill", 0},
                                 {"longest_step", driver.longest_step}});
  state["velocities"] = Tensor::Zeros(DType::kFloat64, {std::ssize(structure.elements), 3});
  return state;
}

void Fire(Motion& m) {
  const auto length = [&](const Output& x) { return m.Op("Sqrt", {m.Total(x * x)}); };
  const Output forces = m.FreeForces();
  const Output velocities = m["velocities"];
  const Output downhill = m.Total(forces * velocities) > 0;
  const Output steered =
      (1 - m["mixing"]) * velocities + m["mixing"] * length(velocities) / length(forces) * forces;

  const Output speeds_up = m["steps_downhill"] > kStepsBeforeSpeedingUp;
  const Output faster = m.Op("Minimum", {1.1 * m["timestep"], kLongestFireTimestep});
  m["timestep"] = m.Select(downhill, m.Select(speeds_up, faster, m["timestep"]),
                           m.Select(m["step"] > 0, 0.5 * m["timestep"], m["timestep"]));
  m["mixing"] =
      m.Select(downhill, m.Select(speeds_up, 0.99 * m["mixing"], m["mixing"]), kFirstMixing);
  m["steps_downhill"] = m.Select(downhill, m["steps_downhill"] + 1, 0.0);

  m["velocities"] = m.Select(downhill, steered, 0.0) + m["timestep"] * forces;
  const Output move = m["timestep"] * m["velocities"];
  m.MoveBy(move * m.Op("Minimum", {m["longest_step"] / length(move), 1.0}));
  m.UpdateForces();
}

}  // namespace

const Integrator& IntegratorOf(Method method) {
  static const std::map<Method, Integrator> integrators = {
      {Method::kFire, {"FIRE", FireState, Fire}},
      {Method::kVerlet, {"NVE", VerletState, Verlet}},
      {Method::kNoseHoover, {"Nosé-Hoover", NoseHooverState, Thermostatted<NoseHoover>}},
      {Method::kLangevin, {"Langevin", LangevinState, Thermostatted<Langevin>}}};
  return integrators.at(method);
}

}  // namespace graphd::workflow
