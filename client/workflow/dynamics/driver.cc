#include "client/workflow/dynamics/driver.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>

#include "client/workflow/base/text.h"

namespace graphd::workflow {
namespace {

constexpr size_t kMostDrivers = 10'000;
const Names kControllerKeys = {"Tdamp", "friction", "friction_seed"};

Method MethodOf(const Setting& settings) {
  if (settings.Get("task", "min").Choice({"min", "md"}) == "min") return Method::kFire;
  const Setting* old_style = settings.Find("md_style");
  if (old_style != nullptr && settings.Find("ensemble") != nullptr) {
    old_style->Refuse("give 'md_style' or 'ensemble', not both");
  }
  const Setting ensemble = old_style != nullptr ? *old_style : settings.Get("ensemble", "nve");
  if (ensemble.Text() == "npt")
    ensemble.Refuse("graphd has no barostat for 'npt'; it runs nve and nvt");
  if (ensemble.Choice({"nve", "nvt"}) == "nve") return Method::kVerlet;
  const Setting thermostat =
      settings.Get("controller")
          .Get("name", old_style != nullptr ? "nose_hoover_chain" : "langevin");
  return thermostat.Choice({"langevin", "nose_hoover_chain"}) == "langevin" ? Method::kLangevin
                                                                            : Method::kNoseHoover;
}

std::optional<int64_t> FirstSeed(const Setting& settings, const Names& keys) {
  for (const std::string& key : keys) {
    if (const Setting* seed = settings.Find(key)) return seed->Integer();
  }
  return std::nullopt;
}

// "START:STOP:STEP", with the stop. Any other value stands for itself.
std::vector<Setting> Expanded(const Setting& value) {
  const Names parts = absl::StrSplit(value.text, ':');
  if (parts.size() != 3 || value.key == "constraint") return {value};
  const double start = ParseNumber(parts[0]).value_or(NAN);
  const double step = ParseNumber(parts[2]).value_or(NAN);
  const double steps = (ParseNumber(parts[1]).value_or(NAN) - start) / step + 1e-9;
  if (!(steps >= 0 && steps < kMostDrivers)) {
    value.Refuse("'{}' is not a range START:STOP:STEP of 1 to {} numbers", value.text,
                 kMostDrivers);
  }
  std::vector<Setting> values(static_cast<size_t>(steps) + 1, value);
  for (size_t i = 0; i < values.size(); ++i)
    values[i].text = fmt::format("{:.15g}", start + i * step);
  return values;
}

// All the values that `value` stands for. A map's keys go in sorted order, the last one fastest.
std::vector<Setting> FanOut(const Setting& value) {
  if (value.is_scalar()) return Expanded(value);
  std::vector<Setting> all;
  if (value.form == Setting::Form::kList) {
    for (const Setting& item : value.Items())
      std::ranges::move(FanOut(item), std::back_inserter(all));
    return all;
  }
  all = {value};
  std::vector<Setting> entries = value.items;
  std::ranges::sort(entries, {}, &Setting::key);
  for (const Setting& entry : entries) {
    const std::vector<Setting> choices = FanOut(entry);
    if (all.size() * choices.size() > kMostDrivers)
      entry.Refuse("the lists make over {} workers", kMostDrivers);
    for (const Setting& partial : std::exchange(all, {})) {
      for (const Setting& choice : choices) all.emplace_back(partial).Set(entry.key, choice);
    }
  }
  return all;
}

}  // namespace

const Names& DriverKeys() {
  static const Names keys = {"task",
                             "backend",
                             "steps",
                             "dump_period",
                             "ckpt_period",
                             "constraint",
                             "md_style",
                             "ensemble",
                             "controller",
                             "timestep",
                             "temp",
                             "tend",
                             "Tdamp",
                             "friction",
                             "press",
                             "Pdamp",
                             "velocity_seed",
                             "random_seed",
                             "ignore_atoms_velocities",
                             "remove_translation",
                             "remove_rotation",
                             "min_style",
                             "fmax",
                             "maxstep",
                             "ignore_convergence"};
  return keys;
}

Driver::Driver(const Setting& settings) : method(MethodOf(settings)) {
  Setting all = settings;
  const Setting controller = settings.Get("controller");
  controller.AllowOnly({"name", "params"});
  controller.Get("params").AllowOnly(kControllerKeys);
  all.Override(controller.Get("params"));
  all.Get("min_style", "fire").Choice({"fire"});

  steps = all.Get("steps", 0).Integer(0);
  if (steps > int64_t{1} << 50) all["steps"].Refuse("{} steps would never end", steps);
  dump_period = all.Get("dump_period", 1).Integer(1);
  checkpoint_period = all.Get("ckpt_period", 100).Integer(1);
  if (const Setting* constraint = all.Find("constraint")) frozen = AtomSelection(*constraint);

  const auto kelvin = method == Method::kNoseHoover ? &Setting::Positive : &Setting::NotNegative;
  timestep = all.Get("timestep", 1).Positive();
  temperature = (all.Get("temp", 300).*kelvin)();
  final_temperature = (all.Get("tend", temperature).*kelvin)();
  damping_time = all.Get("Tdamp", 100).Positive();
  friction = all.Get("friction", 0.01).NotNegative();
  velocity_seed = FirstSeed(all, {"velocity_seed", "random_seed"});
  noise_seed = FirstSeed(all, {"friction_seed", "random_seed", "velocity_seed"});
  ignores_momenta = all.Get("ignore_atoms_velocities", false).Flag();
  removes_translation = all.Get("remove_translation", true).Flag();
  removes_rotation = all.Get("remove_rotation", true).Flag();

  largest_force = all.Get("fmax", 0.05).NotNegative();
  longest_step = all.Get("maxstep", 0.2).Positive();
  is_new_style = all.Find("ensemble") != nullptr;
}

Setting Driver::Recipe() const {
  Setting recipe =
      Setting::Map({{"steps", steps}, {"dump_period", dump_period}, {"constraint", frozen.text()}});
  if (method == Method::kFire) {
    recipe.Override(
        Setting::Map({{"task", "min"}, {"fmax", largest_force}, {"maxstep", longest_step}}));
    return recipe;
  }
  recipe.Override(Setting::Map({{"task", "md"},
                                {"timestep", timestep},
                                {"temp", temperature},
                                {"velocity_seed", velocity_seed ? *velocity_seed : Setting()},
                                {"ignore_atoms_velocities", ignores_momenta},
                                {"remove_translation", removes_translation},
                                {"remove_rotation", removes_rotation}}));
  if (method == Method::kVerlet) return recipe;
  const bool langevin = method == Method::kLangevin;
  const Setting params =
      langevin ? Setting::Map({{"friction", friction},
                               {"friction_seed", noise_seed ? *noise_seed : Setting()}})
               : Setting::Map({{"Tdamp", damping_time}});
  const Setting controller =
      Setting::Map({{"name", langevin ? "langevin" : "nose_hoover_chain"}, {"params", params}});
  recipe.Override(
      Setting::Map({{"ensemble", "nvt"}, {"tend", final_temperature}, {"controller", controller}}));
  return recipe;
}

std::vector<Driver> ReadDrivers(const Setting& node) {
  Setting merged = node;
  for (const char* part : {"init", "run"}) {
    node.Get(part).AllowOnly(DriverKeys());
    merged.Erase(part);
    merged.Override(node.Get(part));
  }
  std::vector<Driver> drivers;
  for (const Setting& settings : FanOut(merged)) drivers.emplace_back(settings);
  return drivers;
}

}  // namespace graphd::workflow
