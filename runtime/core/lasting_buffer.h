#pragma once

#include <memory>

#include "runtime/core/buffer.h"

namespace graphd {

// For weights, which last and are read over and over. Large ones lie end to end in huge pages,
// which the allocator could give only to the middle of each. Nothing may Discard from it.
std::unique_ptr<Buffer> NewLastingBuffer(int64_t bytes, const Account& account);

}  // namespace graphd
