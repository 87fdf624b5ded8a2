#include "client/workflow/dynamics/trajectory.h"

#include <absl/strings/str_split.h>

#include <cmath>

#include "client/workflow/atoms/xyz.h"
#include "client/workflow/base/text.h"
#include "client/workflow/dynamics/velocities.h"

namespace graphd::workflow {
namespace {

std::vector<Vector3> VectorsOf(const Tensor& tensor) {
  return {tensor.data<Vector3>(), tensor.data<Vector3>() + tensor.dim(0)};
}

std::string Heading(const Names& columns) {
  std::string line = fmt::format("#{:>11}", "step");
  for (const std::string& column : columns) line += fmt::format(" {:>19}", column);
  return line + '\n';
}

std::string Line(int64_t step, std::span<const double> numbers) {
  std::string line = fmt::format("{:12}", step);
  for (const double number : numbers) line += fmt::format(" {:19.12e}", number);
  return line + '\n';
}

double TimeOf(int64_t step, const Driver& driver) {
  return driver.method == Method::kFire ? 0 : static_cast<double>(step) * driver.timestep;
}

}  // namespace

State<Tensor> Trajectory::NoSizes(const Simulation& simulation) {
  const Tensor zero = Tensor::Scalar<int64_t>(0);
  State<Tensor> sizes = {{kFramesFile, zero}, {kThermoFile, zero}};
  if (simulation.committee.size() > 1) sizes[kDeviationsFile] = zero;
  return sizes;
}

bool Trajectory::Reaches(const fs::path& folder, const State<Tensor>& sizes) {
  return std::ranges::all_of(sizes, [&](const std::pair<const std::string, Tensor>& file) {
    std::error_code missing;
    return static_cast<int64_t>(fs::file_size(folder / file.first, missing)) >=
           file.second.scalar<int64_t>();
  });
}

Trajectory::Trajectory(const Simulation& simulation, const fs::path& folder,
                       const State<Tensor>& sizes)
    : simulation_(simulation) {
  for (const auto& [name, size] : sizes)
    files_.try_emplace(name, folder / name, size.scalar<int64_t>());
}

void Trajectory::Dump(Replica& replica) {
  const int64_t step = replica.step();
  if (files_.contains(kDeviationsFile)) {
    const std::string line = Line(step, replica.Deviations().values<double>());
    files_.at(kDeviationsFile)
        .Append(step > 0 ? line
                         : Heading({"max_devi_v", "min_devi_v", "avg_devi_v", "max_devi_f",
                                    "min_devi_f", "avg_devi_f"}) +
                               line);
  }
  const std::string line = ThermoLine(replica.state(), step);
  files_.at(kThermoFile)
      .Append(step > 0 ? line
                       : Heading({"time_fs", "temperature_K", "potential_eV", "kinetic_eV",
                                  "total_eV", "max_force_eV/A"}) +
                             line);
  files_.at(kFramesFile).Append(Frame(replica.state(), step));
}

State<Tensor> Trajectory::Sizes() const {
  State<Tensor> sizes;
  for (const auto& [name, file] : files_) sizes[name] = Tensor::Scalar(file.bytes());
  return sizes;
}

std::string Trajectory::Frame(const State<Tensor>& state, int64_t step) const {
  Structure frame = simulation_.structure;
  frame.positions = VectorsOf(state.at("positions"));
  frame.momenta = VectorsOf(state.at("momenta"));
  frame.forces = VectorsOf(state.at("forces"));
  const Matrix3& virial = *state.at("virial").data<Matrix3>();
  frame.info = {{"step", std::to_string(step)},
                {"time", fmt::format("{:.6f}", TimeOf(step, simulation_.driver))},
                {"energy", fmt::format("{:.12f}", state.at("energy").scalar<double>())},
                {"virial", FormatMatrix(virial)}};
  if (frame.periodic == std::array{true, true, true}) {
    const double factor = -0.5 / std::abs(Determinant(frame.cell));
    Matrix3 stress;
    for (int i = 0; i < 9; ++i)
      stress[i / 3][i % 3] = factor * (virial[i / 3][i % 3] + virial[i % 3][i / 3]);
    frame.info.emplace_back("stress", FormatMatrix(stress));
  }
  return FormatXyz(frame);
}

std::string Trajectory::ThermoLine(const State<Tensor>& state, int64_t step) const {
  const double potential = state.at("energy").scalar<double>();
  const double kinetic = state.at("kinetic_energy").scalar<double>();
  const double degrees = std::max(DegreesOfFreedom(simulation_.structure), 1.0);
  return Line(step, std::array{TimeOf(step, simulation_.driver),
                               2 * kinetic / (degrees * kBoltzmann), potential, kinetic,
                               potential + kinetic, state.at("largest_force").scalar<double>()});
}

std::vector<std::vector<double>> ReadTable(const fs::path& path) {
  std::vector<std::vector<double>> rows;
  if (!fs::exists(path)) return rows;
  Names lines = absl::StrSplit(ReadBytes(path), '\n');
  lines.pop_back();  // A job may be halfway through it.
  for (const std::string& line : lines) {
    if (line.starts_with('#')) continue;
    std::vector<double>& row = rows.emplace_back();
    for (const std::string& word : Names(absl::StrSplit(line, ' ', absl::SkipEmpty()))) {
      row.push_back(ParseNumber(word).value_or(NAN));
    }
    row.resize(kLargestForce + 1, NAN);
  }
  return rows;
}

}  // namespace graphd::workflow
