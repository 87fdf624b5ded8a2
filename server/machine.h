#pragma once

#include <cstdint>

// What this process may use of the machine: all of it, or less where a cgroup says so.
namespace graphd::server {

int64_t AvailableMemory();
int AvailableCores();
// What it does use.
int64_t ResidentMemory();

// Each connection takes a file descriptor, and the usual soft limit is 1,024.
void AllowAllDescriptors();

// Keeps the memory of a run's tensors for the next run, rather than fault it in again.
void KeepFreedMemory(int64_t memory_limit);
// Gives what is kept back to the system.
void ReturnFreedMemory();

}  // namespace graphd::server
