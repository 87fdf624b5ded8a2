#pragma once

#include <cstddef>
#include <cstdint>

// The allocator hands large blocks back to the system at once, and clearing their pages anew takes
// a model a fifth of its time. So the daemon maps those itself, and keeps a freed one for a moment.
namespace graphd {

inline constexpr int64_t kSmallestLargeBlock = 2 << 20;

// Null if the machine has no memory.
void* AllocateLargeBlock(int64_t bytes);
void FreeLargeBlock(void* block, int64_t bytes);

// Up to `bytes` of freed blocks will wait for their next use. Only before the first block is
// allocated. Starts a thread.
void KeepSpareBlocks(int64_t bytes);
void ReturnSpareBlocks();

}  // namespace graphd
