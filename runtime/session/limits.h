#pragma once

#include <cstdint>

#include "runtime/core/memory_account.h"

namespace graphd::runtime {

// The limits that an operator can set. Errors call each by its flag.
struct Limits {
  int64_t memory = MemoryAccount::kNoLimit;
  int64_t tenant_memory = MemoryAccount::kNoLimit;
  int64_t session_memory = MemoryAccount::kNoLimit;
  int64_t sessions = 200'000;
  int64_t tenant_sessions = 100'000;
  int64_t nodes = 1 << 25;
};

}  // namespace graphd::runtime
