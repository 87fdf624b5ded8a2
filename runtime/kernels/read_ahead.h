#pragma once

#include <cstdint>

// Decoding is bound by reading weights, and memory would stand idle between two products, while
// threads wait for each other and for small nodes. So each thread remembers which weights it read
// after which, and fetches the next ones while it waits.
namespace graphd::kernels {

// This thread is about to read part of the weights that start at `weights`. Returns whether they
// may still be in the cache from the last time.
bool NoteReading(const void* weights, const void* part, int64_t bytes);

// Prefetches a little of what this thread expects to read next. False if there is nothing left.
bool ReadAhead();

}  // namespace graphd::kernels
