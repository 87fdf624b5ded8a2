#pragma once

#include "client/workflow/dynamics/motion.h"

namespace graphd::workflow {

// A simulation's state in a file, bit for bit, with a version and a checksum.
void WriteCheckpoint(const fs::path& folder, const State<Tensor>& state);

// The state that was written, whose names and shapes are those of `like`. Nothing if there is no
// checkpoint, or a damaged one.
std::optional<State<Tensor>> ReadCheckpoint(const fs::path& folder, State<Tensor> like);

fs::path CheckpointPath(const fs::path& folder);

}  // namespace graphd::workflow
