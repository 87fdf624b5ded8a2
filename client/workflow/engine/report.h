#pragma once

#include "client/workflow/engine/pass.h"

namespace graphd::workflow {

// A page on a pass that has run, which needs no script and no other file. Returns its path.
fs::path WriteReport(const Pass& pass, Status status);

}  // namespace graphd::workflow
