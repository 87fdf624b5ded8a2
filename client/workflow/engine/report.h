#pragma once

#include "client/workflow/engine/pass.h"

// What a user is shown of a pass that has run.
namespace graphd::workflow {

// Each node beneath those that need it, with its status.
void PrintTree(const Pass& pass);

// A page that needs no script and no other file. Returns its path.
fs::path WriteReport(const Pass& pass, Status status);

}  // namespace graphd::workflow
