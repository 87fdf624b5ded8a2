#pragma once

#include <cstdint>

#include "runtime/graph/node.h"

namespace graphd::runtime {

// Roughly the memory of a node, without the elements of its tensors and the functions that it
// calls.
int64_t Footprint(const Node& node);

}  // namespace graphd::runtime
