#include "client/workflow/dynamics/driver.h"

namespace graphd::workflow {
namespace {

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

}  // namespace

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

}  // namespace graphd::workflow
