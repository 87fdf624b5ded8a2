// Simulates each structure under each driver of a computer.

#include <set>

#include "client/workflow/base/text.h"
#include "client/workflow/dynamics/figures.h"
#include "client/workflow/dynamics/trajectory.h"
#include "client/workflow/dynamics/velocities.h"
#include "client/workflow/engine/declaration.h"
#include "client/workflow/engine/pass.h"
#include "client/workflow/nodes/computer.h"
#include "client/workflow/nodes/structures.h"

namespace graphd::workflow {
namespace {

using enum Record::State;

// By driver and then structure.
std::vector<Candidate> CandidatesOf(const Task& task, const Computer& computer,
                                    const Structures& sources) {
  std::vector<Structure> structures;
  for (const Frames& source : sources) std::ranges::move(source(), std::back_inserter(structures));
  std::vector<Candidate> candidates;
  for (size_t worker = 0; worker < computer.drivers.size(); ++worker) {
    const Driver& driver = computer.drivers[worker];
    for (size_t i = 0; i < structures.size(); ++i) {
      try {
        candidates.push_back(
            {Simulation(structures[i], driver, computer.potter, computer.Members(driver)),
             task.folder() / fmt::format("w{}/cand{}", worker, i)});
      } catch (const Error& error) {
        throw error.Within(fmt::format("structure {}", i));
      }
    }
  }
  return candidates;
}

void ClaimFolders(const Task& task, std::vector<Candidate>& candidates) {
  std::set<fs::path> abandoned;
  for (const fs::path& worker : NumberedSubfolders(task.folder(), "w")) {
    for (const fs::path& folder : NumberedSubfolders(worker, "cand")) abandoned.insert(folder);
    if (!task.dry_run()) fs::remove(worker / kFinishedFile);
  }
  std::vector<Store::Slot> slots;
  for (const Candidate& candidate : candidates) {
    slots.push_back({candidate.folder, candidate.simulation.Key()});
    abandoned.erase(candidate.folder);
  }
  const std::vector<Record> records =
      task.pass().store().Claim(slots, {abandoned.begin(), abandoned.end()});
  for (size_t i = 0; i < candidates.size(); ++i) candidates[i].record = records[i];
  if (task.dry_run()) return;
  for (const Candidate& candidate : candidates) {
    if (!candidate.is_over()) candidate.simulation.Save(candidate.folder);
  }
  for (const fs::path& worker : NumberedSubfolders(task.folder(), "w")) {
    if (fs::is_empty(worker)) fs::remove(worker);
  }
}

size_t Count(std::span<const Candidate> candidates, Record::State state) {
  return std::ranges::count(candidates, state,
                            [](const Candidate& candidate) { return candidate.record.state; });
}

Outcome Forecast(std::span<const Candidate> candidates) {
  std::string note = Counted(candidates.size(), "simulation");
  for (const auto& [state, word] : {std::pair(kDone, "cached"),
                                    {kFailed, "failed"},
                                    {kStarted, "to resume"},
                                    {kEmpty, "to start"}}) {
    if (const size_t count = Count(candidates, state)) note += fmt::format(", {} {}", count, word);
  }
  if (!std::ranges::all_of(candidates, &Candidate::is_over)) return {Status::kWouldRun, note};
  return {Count(candidates, kFailed) > 0 ? Status::kFailed : Status::kCached, note};
}

Outcome Result(const Task& task, std::span<const Candidate> candidates, size_t cached) {
  const size_t done = Count(candidates, kDone);
  const size_t failed = Count(candidates, kFailed);
  const std::string all = Counted(candidates.size(), "simulation");
  if (done == candidates.size()) {
    Outcome outcome{cached == done ? Status::kCached : Status::kDone, all};
    if (cached > 0 && cached < done) outcome.note += fmt::format(", {} cached", cached);
    if (const size_t count = std::ranges::count_if(candidates, &Candidate::ran_out_of_steps))
      outcome.note += fmt::format(", {} {}", count, kNotConverged);
    return outcome;
  }
  std::string note = fmt::format("{} of {} finished", done, all);
  for (const Candidate& candidate : candidates) {
    if (candidate.record.state != kFailed) continue;
    note += fmt::format(" and {} failed; {} {}", failed,
                        candidate.folder.lexically_relative(task.folder()).string(),
                        candidate.record.note);
    break;
  }
  if (task.services().stop.stop_requested())
    return {Status::kInterrupted, note + "; run again to resume"};
  return {done + failed < candidates.size() ? Status::kPending : Status::kFailed, note};
}

bool StartsFromInputMomenta(const Candidate& candidate) {
  return candidate.record.state == kEmpty &&
         KeepsMomenta(candidate.simulation.structure, candidate.simulation.driver);
}

Outcome Schedule(const Task& task, const Computer& computer, std::span<Candidate> candidates,
                 int64_t batch_size) {
  const size_t cached = Count(candidates, kDone);
  std::vector<Worker> workers;
  for (size_t first = 0, each = candidates.size() / computer.drivers.size();
       first < candidates.size(); first += each) {
    workers.push_back({candidates[first].folder.parent_path(), candidates.subspan(first, each)});
  }
  if (workers.size() > 1 && std::ranges::any_of(candidates, StartsFromInputMomenta)) {
    task.services().console.Say(
        task.folder().string() +
        ": the workers all start from the input's momenta, whatever their 'temp' or "
        "'velocity_seed'; 'ignore_atoms_velocities: true' draws new ones");
  }
  if (!std::ranges::all_of(candidates, &Candidate::is_over))
    computer.scheduler(workers, batch_size, task.services());
  for (const Worker& worker : workers) {
    if (Count(worker.candidates, kDone) == worker.candidates.size())
      WriteFile(worker.folder / kFinishedFile, "");
  }
  Outcome outcome = Result(task, candidates, cached);
  outcome.figures = {FiguresOf(task.folder(), candidates)};
  return outcome;
}

Action Compute(Declaration& node) {
  const Setting& settings = node.settings();
  const Reference builder =
      node.Input(node[settings.Find("structures") ? "structures" : "builder"], kStructures);
  const Computer* computer = &node.Variable<Computer>(node["worker"], "computer");
  const int64_t batch_size = settings.Get("batchsize", computer->batch_size).Integer(1);
  settings.Get("extract_data", true).Flag();
  node.AddPort("output", kStructures);
  return [=](Task& task) {
    std::vector<Candidate> candidates =
        CandidatesOf(task, *computer, task.Input<Structures>(builder));
    ClaimFolders(task, candidates);
    Outcome outcome =
        task.dry_run() ? Forecast(candidates) : Schedule(task, *computer, candidates, batch_size);
    Structures trajectories;
    for (const Candidate& candidate : candidates) {
      trajectories.push_back(FramesOfFile(
          (task.dry_run() ? candidate.record.folder : candidate.folder) / kFramesFile));
    }
    if (HasResults(outcome.status)) outcome.values = {trajectories};
    return outcome;
  };
}

const RegisterNodeTypes kTypes{
    {.name = "compute",
     .keys = {"builder", "structures", "worker", "batchsize", "extract_data"},
     .prepare = Compute},
};

}  // namespace
}  // namespace graphd::workflow
