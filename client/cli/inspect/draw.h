#pragma once

#include "client/cli/inspect/subject.h"

namespace graphd::cli {

// The graph with the functions that it calls, or the plan. Here `feeds` are names alone. For a live
// session, fetches ask for the plan too.
void Draw(const std::string& target, const SubjectArguments& arguments, bool plan);

}  // namespace graphd::cli
