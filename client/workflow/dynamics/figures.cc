#include "client/workflow/dynamics/figures.h"

#include <cmath>

#include "client/workflow/dynamics/integrators.h"
#include "client/workflow/dynamics/trajectory.h"

namespace graphd::workflow {
namespace {

using Table = std::vector<std::vector<double>>;

// As many as there are colours that can be told apart.
constexpr size_t kMostLines = 10;

std::string Label(const Driver& driver) {
  const std::string_view method = IntegratorOf(driver.method).name;
  if (driver.method == Method::kFire) return std::string(method);
  const bool ramps =
      driver.final_temperature != driver.temperature && driver.method != Method::kVerlet;
  return fmt::format("{}, {}{} K", method, driver.temperature,
                     ramps ? fmt::format(" to {}", driver.final_temperature) : "");
}

Plot::Series SeriesOf(const std::string& label, const Table& table, int column) {
  Plot::Series series{label};
  for (const std::vector<double>& row : table) {
    if (std::isfinite(row[kStep] + row[column]))
      series.points.emplace_back(row[kStep], row[column]);
  }
  return series;
}

Names Cells(const std::string& name, const Candidate& candidate, const Table& thermo,
            const Table& deviations) {
  const std::span settled = std::span(thermo).subspan(thermo.size() / 2);
  double temperature = 0;
  for (const std::vector<double>& row : settled)
    temperature += row[kTemperature] / std::ssize(settled);
  double deviation = 0;
  for (const std::vector<double>& row : deviations)
    deviation = std::max(deviation, row[kLargestForceDeviation]);
  const Driver& driver = candidate.simulation.driver;
  return {
      name,
      Label(driver),
      std::to_string(thermo.size()),
      thermo.empty() || driver.method == Method::kFire ? "" : fmt::format("{:.1f}", temperature),
      thermo.empty() ? "" : fmt::format("{:.6f}", thermo.back()[kPotentialEnergy]),
      deviations.empty() ? "" : fmt::format("{:.4g}", deviation),
      candidate.record.note};
}

}  // namespace

Figures FiguresOf(const fs::path& folder, std::span<const Candidate> candidates) {
  Figures figures{folder.filename(),
                  {"Trajectory", "Driver", "Frames", "Mean of second half, K", "Last energy, eV",
                   "Largest deviation, eV/Å", "Result"}};
  const size_t stride = (candidates.size() - 1) / kMostLines + 1;
  if (stride > 1) figures.title += fmt::format(" (the plots show one trajectory in {})", stride);
  for (const char* title : {"Temperature, K", "Potential energy, eV", "Total energy, eV",
                            "Largest force, eV/Å", "Largest deviation of a force, eV/Å"}) {
    figures.plots.push_back({title, "step"});
  }
  for (size_t i = 0; i < candidates.size(); ++i) {
    const Candidate& candidate = candidates[i];
    const std::string name = candidate.folder.lexically_relative(folder);
    const Table thermo = ReadTable(candidate.folder / kThermoFile);
    const Table deviations = ReadTable(candidate.folder / kDeviationsFile);
    figures.rows.push_back(
        {candidate.folder / kFramesFile, Cells(name, candidate, thermo, deviations)});
    if (i % stride != 0) continue;
    const std::string label = name + ": " + Label(candidate.simulation.driver);
    const bool moves = candidate.simulation.driver.method != Method::kFire;
    const Table none;
    auto plot = figures.plots.begin();
    plot++->series.push_back(SeriesOf(label, moves ? thermo : none, kTemperature));
    plot++->series.push_back(SeriesOf(label, thermo, kPotentialEnergy));
    plot++->series.push_back(SeriesOf(label, moves ? thermo : none, kTotalEnergy));
    plot++->series.push_back(SeriesOf(label, moves ? none : thermo, kLargestForce));
    plot->series.push_back(SeriesOf(label, deviations, kLargestForceDeviation));
  }
  return figures;
}

}  // namespace graphd::workflow
