#include "client/workflow/base/threads.h"
#include "client/workflow/schedulers/scheduler.h"

namespace graphd::workflow {

void RunLocally(std::span<const Worker> workers, size_t /*batch_size*/, Services& services) {
  std::vector<Candidate*> unfinished;
  for (const Worker& worker : workers) {
    for (Candidate& candidate : worker.candidates) {
      if (candidate.is_over()) continue;
      unfinished.push_back(&candidate);
      services.console.Expect(candidate.simulation.driver.steps);
    }
  }
  RunSideBySide(unfinished.size(), services.jobs, [&](size_t index) {
    Candidate& candidate = *unfinished[index];
    services.free_jobs.acquire();
    try {
      Simulate(candidate, services);
    } catch (const std::exception& error) {
      candidate.record.state = Record::State::kFailed;
      candidate.record.note = error.what();
    }
    services.free_jobs.release();
    if (candidate.record.state == Record::State::kFailed) {
      services.console.Complain(candidate.folder.string() + ": " + candidate.record.note);
    }
  });
}

}  // namespace graphd::workflow
