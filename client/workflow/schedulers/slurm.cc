#include "client/workflow/base/text.h"
#include "client/workflow/dynamics/checkpoint.h"
#include "client/workflow/schedulers/scheduler.h"
#include "client/workflow/schedulers/slurm_commands.h"

namespace graphd::workflow {
namespace {

constexpr std::string_view kJobsFile = "_slurm_jobs.json";
// Jobs in a row that leave a candidate as it was, after which it counts as failed.
constexpr int64_t kMostFutileJobs = 3;

std::string NewUuid() {
  std::string uuid = ReadText("/proc/sys/kernel/random/uuid");
  return uuid.substr(0, uuid.find('\n'));
}

// Changes whenever a job gets further.
std::string ProgressOf(const Candidate& candidate) {
  const fs::path checkpoint = CheckpointPath(candidate.folder);
  return candidate.record.key + (fs::exists(checkpoint) ? Digest(ReadBytes(checkpoint)) : "");
}

// One worker's jobs. Its file has the latest job of each candidate, by the candidate's folder.
class Jobs {
 public:
  Jobs(const Worker& worker, const JobScript& script, Console& console)
      : worker_(worker), script_(script), console_(console) {
    if (fs::exists(worker.folder / kJobsFile))
      latest_ = ReadVersioned(worker.folder / kJobsFile).Get("jobs");
  }

  void SubmitMissing(const std::set<std::string>& queued, size_t batch_size) {
    std::vector<Candidate*> waiting;
    for (Candidate& candidate : worker_.candidates) {
      if (!candidate.is_over() && NeedsJob(candidate, queued)) waiting.push_back(&candidate);
    }
    const std::string uuid = NewUuid();
    for (size_t first = 0; first < waiting.size(); first += batch_size) {
      SubmitBatch(fmt::format("{}-group-{}", uuid, first / batch_size),
                  std::span(waiting).subspan(first, std::min(batch_size, waiting.size() - first)));
    }
  }

 private:
  bool NeedsJob(Candidate& candidate, const std::set<std::string>& queued) {
    // Only now that the queue is known: a job may have ended since the record was read.
    candidate.record = Record::Read(candidate.folder);
    const Setting* job = latest_.Find(candidate.folder.filename().string());
    if (candidate.is_over() || job == nullptr) return !candidate.is_over();
    const std::string name = (*job)["name"].Text();
    if (queued.contains(name)) {
      candidate.record.note = fmt::format("job {} is in the queue", name);
      return false;
    }
    if (FutileJobs(candidate) < kMostFutileJobs) return true;
    candidate.record.state = Record::State::kFailed;
    candidate.record.note = fmt::format("{} jobs in a row got no further; see {}.log",
                                        kMostFutileJobs, (worker_.folder / name).string());
    latest_.Erase(candidate.folder.filename().string());
    Save();
    return false;
  }

  int64_t FutileJobs(const Candidate& candidate) const {
    const Setting* job = latest_.Find(candidate.folder.filename().string());
    const bool futile = job != nullptr && (*job)["progress"].Text() == ProgressOf(candidate);
    return futile ? (*job)["futile_before"].Integer() + 1 : 0;
  }

  // The file comes first, so that a kill cannot leave a job that nobody knows of.
  void SubmitBatch(const std::string& name, std::span<Candidate* const> batch) {
    const Setting before = latest_;
    Names command = {fs::read_symlink("/proc/self/exe"), "simulate"};
    bool again = false;
    for (Candidate* candidate : batch) {
      command.push_back(candidate->folder.filename());
      again |= candidate->record.state == Record::State::kStarted || FutileJobs(*candidate) > 0;
      latest_.Set(command.back(), Setting::Map({{"name", name},
                                                {"progress", ProgressOf(*candidate)},
                                                {"futile_before", FutileJobs(*candidate)}}));
      candidate->record.note = fmt::format("job {} is in the queue", name);
    }
    const fs::path path = worker_.folder / (name + ".sh");
    WriteFile(path, script_.For(name, command));
    Save();
    try {
      console_.Say(fmt::format("{}: submitted job {} for {}{}", worker_.folder.string(),
                               Submit(path), Counted(batch.size(), "structure"),
                               again ? ", which an earlier run left unfinished" : ""));
    } catch (const Error&) {
      latest_ = before;
      Save();
      throw;
    }
  }

  void Save() const {
    WriteVersioned(worker_.folder / kJobsFile, Setting::Map({{"jobs", latest_}}));
  }

  const Worker& worker_;
  const JobScript& script_;
  Console& console_;
  Setting latest_;
};

}  // namespace

Scheduler SlurmScheduler(const Setting& options) {
  return [script = JobScript(options)](std::span<const Worker> workers, size_t batch_size,
                                       Services& services) {
    const std::set<std::string> queued = QueuedJobNames();
    for (const Worker& worker : workers) {
      if (!services.stop.stop_requested())
        Jobs(worker, script, services.console).SubmitMissing(queued, batch_size);
    }
  };
}

}  // namespace graphd::workflow
