#pragma once

#include <cstdint>

#include "server/state/blobs.h"

namespace graphd::server::state {

// For a stored number that the daemon goes on counting from.
inline int64_t CheckedCount(int64_t count) {
  Require(count >= 0 && count < int64_t{1} << 62, kDamaged, "a count of {} is out of range", count);
  return count;
}

}  // namespace graphd::server::state
