#pragma once

#include <functional>
#include <stop_token>

namespace graphd::workflow {

// The cores that this process may use.
int CountCores();

// Calls `task(i)` for each i below `count`, starting them in order, on at most `threads` threads.
// Tasks must not throw.
void RunSideBySide(size_t count, size_t threads, const std::function<void(size_t)>& task);

// From the first call on, Ctrl-C and SIGTERM request this stop. A second one ends the process.
std::stop_token Interruption();

// Returns false if it was cut short.
bool Sleep(double seconds, const std::stop_token& stop);

}  // namespace graphd::workflow
