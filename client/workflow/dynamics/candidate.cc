#include "client/workflow/dynamics/candidate.h"

#include <absl/cleanup/cleanup.h>

#include <cmath>

#include "client/workflow/base/text.h"
#include "client/workflow/dynamics/checkpoint.h"
#include "client/workflow/dynamics/trajectory.h"

namespace graphd::workflow {
namespace {

using enum Record::State;

// Why the state is no longer that of a simulation; empty if it is sound.
std::string BlowUp(const State<Tensor>& state) {
  const auto number = [&](const char* name) { return state.at(name).scalar<double>(); };
  if (number("largest_move") >= kLongestMove) {
    return fmt::format("an atom moved {:.3g} Å in one step", number("largest_move"));
  }
  const std::span forces = state.at("forces").values<double>();
  const auto bad =
      std::ranges::find_if(forces, [](double force) { return !std::isfinite(force * force); });
  if (bad != forces.end())
    return fmt::format("the force on atom {} is not finite", (bad - forces.begin()) / 3 + 1);
  if (!std::isfinite(number("energy"))) return "the energy is not finite";
  return std::isfinite(number("kinetic_energy") + number("largest_move"))
             ? ""
             : "the momenta are not finite";
}

std::string Summary(const Driver& driver, const Replica& replica) {
  const std::string steps = Counted(replica.step(), "step");
  if (driver.method != Method::kFire || (driver.steps == 0 && replica.goes_on())) return steps;
  return fmt::format("{} in {}", replica.goes_on() ? kNotConverged : "converged", steps);
}

// The state at a dump, and how long the files were after it.
struct Mark {
  State<Tensor> Joined() const {
    State<Tensor> joined = state;
    joined.insert(sizes.begin(), sizes.end());
    return joined;
  }
  int64_t step() const { return state.at("step").scalar<int64_t>(); }

  State<Tensor> state;
  State<Tensor> sizes;
};

// Returns whether `mark` has become that of a checkpoint.
bool Resume(const fs::path& folder, Mark& mark, Console& console) {
  const std::optional<State<Tensor>> joined = ReadCheckpoint(folder, mark.Joined());
  Mark found = mark;
  for (State<Tensor>* part : {&found.state, &found.sizes}) {
    for (auto& [name, value] : *part) value = joined ? joined->at(name) : value;
  }
  if (joined && Trajectory::Reaches(folder, found.sizes)) {
    mark = found;
    console.Say(fmt::format("{}: resumes from step {}", folder.string(), mark.step()));
    return true;
  }
  if (fs::exists(CheckpointPath(folder))) {
    console.Complain(folder.string() +
                     ": the checkpoint or its frames are damaged, so it starts again");
    std::error_code missing;
    fs::rename(folder / kFramesFile, folder / (kFramesFile + std::string(".damaged")), missing);
  }
  return false;
}

// Returns the final record. `steps_left` follows what the console still expects.
Record RunToEnd(const Candidate& candidate, Services& services, int64_t& steps_left) {
  const auto& [simulation, folder, record] = candidate;
  const Driver& driver = simulation.driver;
  Mark mark{InitialState(simulation.structure, driver), Trajectory::NoSizes(simulation)};
  bool has_dumped = Resume(folder, mark, services.console);
  services.console.Expect(-mark.step());
  steps_left -= mark.step();
  Trajectory trajectory(simulation, folder, mark.sizes);
  Replica replica(simulation, mark.state, services);
  try {
    while (!has_dumped || (replica.goes_on() && replica.step() < driver.steps)) {
      const int64_t from = replica.step();
      has_dumped ? replica.AdvanceTo(from + std::min(driver.dump_period, driver.steps - from))
                 : replica.Start();
      steps_left -= replica.step() - from;
      services.console.Advance(replica.step() - from);
      if (const std::string cause = replica.goes_on() ? "" : BlowUp(replica.state());
          !cause.empty()) {
        return {record.key, kFailed,
                fmt::format("blew up at step {}: {}; {}", replica.step(), cause,
                            has_dumped ? "try a shorter timestep, or minimise first"
                                       : "do two atoms overlap?")};
      }
      trajectory.Dump(replica);
      mark = {replica.state(), trajectory.Sizes()};
      const bool due =
          !has_dumped || mark.step() / driver.checkpoint_period > from / driver.checkpoint_period;
      if (due && steps_left > 0) WriteCheckpoint(folder, mark.Joined());
      has_dumped = true;
    }
  } catch (const Error& error) {
    if (has_dumped && !error.Is(kBadFile)) WriteCheckpoint(folder, mark.Joined());
    if (!services.stop.stop_requested())
      throw error.Within(fmt::format("after step {}", mark.step()));
    return {record.key, kStarted, fmt::format("stopped after step {}", mark.step())};
  }
  return {record.key, kDone, Summary(driver, replica)};
}

}  // namespace

void Simulate(Candidate& candidate, Services& services) {
  int64_t steps_left = candidate.simulation.driver.steps;
  const absl::Cleanup settle = [&] { services.console.Expect(-steps_left); };
  if (services.stop.stop_requested()) return;
  const std::optional<FolderLock> lock = FolderLock::Try(candidate.folder);
  if (!lock) {
    candidate.record.note = "another process is running it";
    return;
  }
  // A job may have finished it since the record was read.
  candidate.record = Record::Read(candidate.folder);
  Require(candidate.record.key == candidate.simulation.Key(), kBadFile,
          "the structure, the settings or a model have changed since the folder was made");
  if (candidate.is_over()) return;
  Record{candidate.record.key, kStarted}.Write(candidate.folder);
  candidate.record = RunToEnd(candidate, services, steps_left);
  Names results;  // Not what the user has put beside them meanwhile.
  if (candidate.record.state == kDone) {
    for (const auto& file : Trajectory::NoSizes(candidate.simulation))
      results.push_back(file.first);
  }
  candidate.record.Write(candidate.folder, results);
  if (candidate.is_over()) fs::remove(CheckpointPath(candidate.folder));
}

}  // namespace graphd::workflow
