#pragma once

#include "client/workflow/dynamics/replica.h"

namespace graphd::workflow {

inline constexpr const char* kFramesFile = "traj.xyz";
inline constexpr const char* kThermoFile = "thermo.out";
inline constexpr const char* kDeviationsFile = "model_devi.out";

// The columns of the two tables that the report plots.
enum Column {
  kStep,
  kTime,
  kTemperature,
  kPotentialEnergy,
  kKineticEnergy,
  kTotalEnergy,
  kLargestForce
};
inline constexpr int kLargestForceDeviation = 4;

// The files that grow by an entry with each dump.
class Trajectory {
 public:
  // The size of each file, for a checkpoint to hold. At first they are empty.
  static State<Tensor> NoSizes(const Simulation& simulation);
  static bool Reaches(const fs::path& folder, const State<Tensor>& sizes);

  // Cuts the files back to `sizes`.
  Trajectory(const Simulation& simulation, const fs::path& folder, const State<Tensor>& sizes);

  // Adds to all the files or to none.
  void Dump(Replica& replica);
  State<Tensor> Sizes() const;

 private:
  std::string Frame(const State<Tensor>& state, int64_t step) const;
  std::string ThermoLine(const State<Tensor>& state, int64_t step) const;

  const Simulation& simulation_;
  std::map<std::string, GrowingFile> files_;
};

// The rows of one of the tables; none if it is missing.
std::vector<std::vector<double>> ReadTable(const fs::path& path);

}  // namespace graphd::workflow
