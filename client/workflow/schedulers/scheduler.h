#pragma once

#include "client/workflow/dynamics/candidate.h"

namespace graphd::workflow {

// The candidates of one driver, which lie in one folder.
struct Worker {
  fs::path folder;
  std::span<Candidate> candidates;
};

// Moves the unfinished candidates along and updates their records. It need not wait for them.
using Scheduler = std::function<void(std::span<const Worker>, size_t batch_size, Services&)>;

// Runs all to their end, side by side.
void RunLocally(std::span<const Worker> workers, size_t batch_size, Services& services);

// Submits a job for each batch that has none. `options` are the node's settings, less `backend`.
Scheduler SlurmScheduler(const Setting& options);

}  // namespace graphd::workflow
