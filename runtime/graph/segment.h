#pragma once

#include "runtime/graph/node.h"

namespace graphd::runtime {

// The attributes of _Segment, a node of a plan that has a remote worker call its function.
inline const Attr<std::vector<std::string>> kSegmentPassesOff{"passes_off"};
// Segments of one wave need nothing of each other.
inline const Attr<int64_t> kSegmentWave{"wave"};

}  // namespace graphd::runtime
