// The variable `driver`, which is one Driver for each combination of its lists and ranges.

#include "client/workflow/dynamics/driver.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>

#include "client/workflow/base/text.h"
#include "client/workflow/engine/declaration.h"

namespace graphd::workflow {
namespace {

constexpr size_t kMostDrivers = 10'000;

// They may also stand under `init` and `run`.
const Names kKeys = absl::StrSplit(
    "task backend steps dump_period ckpt_period constraint md_style ensemble controller timestep "
    "temp tend Tdamp friction press Pdamp velocity_seed random_seed ignore_atoms_velocities "
    "remove_translation remove_rotation min_style fmax maxstep ignore_convergence",
    ' ');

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

// Keys that show that the author meant another simulation than the defaults make, and why not.
std::pair<Names, std::string_view> IdleKeys(const Driver& driver) {
  switch (driver.method) {
    case Method::kFire:
      return {
          {"md_style", "ensemble", "controller", "temp", "tend", "timestep", "Tdamp", "friction"},
          "this is a minimisation; dynamics need 'task: md'"};
    case Method::kVerlet:
      return {{"controller", "tend", "Tdamp", "friction"}, "nve has no thermostat"};
    case Method::kNoseHoover:
      return {{"friction"}, "the thermostat is Nosé-Hoover, which takes 'Tdamp'"};
    case Method::kLangevin:
      return {{"Tdamp"}, "the thermostat is Langevin, which takes 'friction'"};
  }
  return {};
}

void NoticeSurprises(Declaration& node, Setting settings, const std::vector<Driver>& drivers) {
  const Driver& first = drivers[0];
  if (std::ranges::count(drivers, first.method, &Driver::method) == std::ssize(drivers)) {
    if (const Setting controller = settings.Get("controller");
        controller.form == Setting::Form::kMap &&
        controller.Get("params").form == Setting::Form::kMap) {
      settings.Override(controller["params"]);
    }
    const auto [keys, reason] = IdleKeys(first);
    const auto idle = std::ranges::find_if(
        keys, [&](const std::string& key) { return settings.Find(key) != nullptr; });
    if (idle != keys.end())
      node.Notice(settings[*idle], fmt::format("'{}' is not used: {}", *idle, reason));
  }
  if (settings.Find("fmax") != nullptr && settings.Find("steps") == nullptr) {
    node.Notice(settings["fmax"], "no atom will move: 'steps' is 0 unless it is given");
  }
  if (const Setting frozen = settings.Get("constraint"); frozen.items.size() > 1) {
    node.Notice(frozen, R"(each item of 'constraint' is a worker of its own; "1:4 7" is one)");
  }
}

std::any BuildDrivers(Declaration& node) {
  Setting merged = node.settings();
  for (const char* name : {"init", "run"}) {
    const Setting part = node.settings().Get(name);
    part.AllowOnly(kKeys);
    merged.Erase(name);
    merged.Override(part);
  }
  std::vector<Driver> drivers;
  for (const Setting& settings : FanOut(merged)) drivers.emplace_back(settings);
  NoticeSurprises(node, merged, drivers);
  return drivers;
}

Names WithParts(Names keys) {
  keys.insert(keys.end(), {"init", "run"});
  return keys;
}

const RegisterNodeTypes kTypes{{.name = "driver", .keys = WithParts(kKeys), .build = BuildDrivers}};

}  // namespace
}  // namespace graphd::workflow
