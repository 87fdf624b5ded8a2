#pragma once

#include "client/workflow/atoms/structure.h"
#include "client/workflow/engine/node.h"

namespace graphd::workflow {

inline constexpr Kind kStructures = "structures";

// The frames of one file, which are read when a node asks for them.
using Frames = std::function<std::vector<Structure>()>;
// What passes between nodes: the frames of each file or trajectory.
using Structures = std::vector<Frames>;

Frames FramesOfFile(const std::filesystem::path& path);

}  // namespace graphd::workflow
