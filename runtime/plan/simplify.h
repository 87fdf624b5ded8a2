#pragma once

#include "runtime/graph/node.h"

namespace graphd::runtime {

// Whether the node would only pass on its first input, as it is and where it is.
bool ChangesNothing(const Node& node);

}  // namespace graphd::runtime
