#pragma once

#include <string>
#include <vector>

namespace graphd::workflow {

enum ExitStatus { kExitDone = 0, kExitFailed = 1, kExitPending = 75, kExitInterrupted = 130 };

struct WorkflowArguments {
  std::string file;
  std::vector<std::string> feeds;  // KEY=VALUE.
  std::string directory;           // For the results; by default the current one.
  bool dry_run = false;
  int jobs = 0;
  double timewait = 0;  // If positive, pending work is looked at again after so many seconds.
};

// Checks the whole file, and then runs its sessions.
ExitStatus RunWorkflow(const std::string& target, const WorkflowArguments& arguments);

}  // namespace graphd::workflow
