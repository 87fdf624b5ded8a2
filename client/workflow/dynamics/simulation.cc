#include "client/workflow/dynamics/simulation.h"

#include "client/workflow/atoms/xyz.h"
#include "client/workflow/store/record.h"

namespace graphd::workflow {
namespace {

constexpr std::string_view kInputFile = "input.xyz";
constexpr std::string_view kSettingsFile = "settings.json";

void RequireKnownElements(const Structure& structure, const Potential& potential) {
  if (potential.elements.empty()) return;
  std::string known;
  for (const Element* element : potential.elements) {
    if (element != nullptr) known += fmt::format(" {}", element->symbol);
  }
  for (const Element* element : structure.elements) {
    Require(std::ranges::count(potential.elements, element) > 0, kBadValue,
            "{} does not know the element {}; it has{}", potential.name, element->symbol, known);
  }
}

}  // namespace

Simulation::Simulation(Structure given, Driver given_driver, const Potter& potter, size_t members)
    : structure(std::move(given)),
      driver(std::move(given_driver)),
      committee(potter.committee.begin(),
                potter.committee.begin() + std::min(members, potter.committee.size())),
      potter_recipe(potter.recipe) {
  for (const Potential& potential : committee) RequireKnownElements(structure, potential);
  structure.forces.clear();
  structure.info.clear();
  for (const size_t atom : driver.frozen.Of(structure)) {
    structure.mobility.resize(structure.size(), {1, 1, 1});
    structure.mobility[atom] = {};
  }
}

Simulation Simulation::Load(const fs::path& folder) {
  const Setting settings = ReadVersioned(folder / kSettingsFile);
  return {ReadXyz(folder / kInputFile)[0], Driver(settings["driver"]),
          Potter(settings["potter"], true), static_cast<size_t>(settings["members"].Integer(1))};
}

void Simulation::Save(const fs::path& folder) const {
  Setting driver_recipe = driver.Recipe();
  driver_recipe.Set("ckpt_period", driver.checkpoint_period);
  WriteFile(folder / kInputFile, FormatXyz(structure, Digits::kExact));
  WriteVersioned(folder / kSettingsFile, Setting::Map({{"driver", driver_recipe},
                                                       {"potter", potter_recipe},
                                                       {"members", committee.size()}}));
}

std::string Simulation::Key() const {
  Setting recipe = Setting::List({Digest(FormatXyz(structure, Digits::kExact)), driver.Recipe()});
  for (const Potential& potential : committee) recipe.items.emplace_back(potential.identity);
  return KeyOf(recipe);
}

}  // namespace graphd::workflow
