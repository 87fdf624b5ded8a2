#pragma once

#include <absl/functional/function_ref.h>

#include "runtime/exec/execution.h"

namespace graphd::runtime {

// Calls `task` for each of `count` at once, for work that mostly waits. Each gets an environment of
// its own, which is then added to the caller's. The first to fail stops the rest.
void RunAbreast(size_t count, Environment& environment,
                absl::FunctionRef<void(size_t, Environment&)> task);

}  // namespace graphd::runtime
