#pragma once

#include "client/workflow/engine/pass.h"

namespace graphd::workflow {

// Each node of a pass that has run, beneath those that need it, with its status.
void PrintTree(const Pass& pass);

}  // namespace graphd::workflow
