#pragma once

#include "client/workflow/dynamics/candidate.h"
#include "client/workflow/engine/outcome.h"

namespace graphd::workflow {

// A table of the simulations beneath `folder`, and plots of what they have written so far.
Figures FiguresOf(const fs::path& folder, std::span<const Candidate> candidates);

}  // namespace graphd::workflow
