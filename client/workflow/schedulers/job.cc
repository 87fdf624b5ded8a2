#include "client/workflow/schedulers/job.h"

#include "client/workflow/schedulers/scheduler.h"

namespace graphd::workflow {

ExitStatus RunJob(const std::string& target, const std::vector<std::string>& folders) {
  Services services(target, 0, false);
  std::vector<Candidate> candidates;
  for (const std::string& folder : folders)
    candidates.push_back({Simulation::Load(folder), folder});
  RunLocally(std::array{Worker{{}, candidates}}, candidates.size(), services);
  if (services.stop.stop_requested()) return kExitInterrupted;
  ExitStatus status = kExitDone;
  for (const Candidate& candidate : candidates) {
    if (candidate.record.state == Record::State::kFailed) return kExitFailed;
    if (!candidate.is_over()) status = kExitPending;
  }
  return status;
}

}  // namespace graphd::workflow
