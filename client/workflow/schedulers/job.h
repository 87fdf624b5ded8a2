#pragma once

#include "client/workflow/engine/run_workflow.h"

namespace graphd::workflow {

// What a scheduler's job does: runs the simulations that a session has prepared in these folders.
ExitStatus RunJob(const std::string& target, const std::vector<std::string>& folders);

}  // namespace graphd::workflow
