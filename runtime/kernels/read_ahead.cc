#include "runtime/kernels/read_ahead.h"

#include <absl/container/flat_hash_map.h>

#include <utility>

namespace graphd::kernels {
namespace {

constexpr int64_t kCachedBytes = 12 << 20;
// Half of a second-level cache.
constexpr int64_t kMostBytesAhead = 512 << 10;
constexpr int64_t kLineBytes = 64;
constexpr int kLinesAtOnce = 8;
constexpr size_t kMostWeightsRemembered = 4096;

// Addresses are only compared and prefetched, so their memory may be long gone.
struct Stretch {
  uintptr_t first = 0;
  uintptr_t end = 0;
};

struct Visit {
  int64_t read_before = -kCachedBytes;
  Stretch followed_by;
};

struct History {
  absl::flat_hash_map<const void*, Visit> visits;
  int64_t read = 0;
  // Of the product in hand, which may come in several parts.
  const void* weights = nullptr;
  const void* first_part = nullptr;
  bool cached = false;
};

thread_local History history;
thread_local Stretch expected;

}  // namespace

bool NoteReading(const void* weights, const void* part, int64_t bytes) {
  const auto first = reinterpret_cast<uintptr_t>(part);
  if (weights != history.weights || part == history.first_part) {
    if (history.visits.size() >= kMostWeightsRemembered) history.visits.clear();
    history.visits[history.weights].followed_by = {first, first + kMostBytesAhead};
    history.weights = weights;
    history.first_part = part;
    Visit& visit = history.visits[weights];
    history.cached = history.read - std::exchange(visit.read_before, history.read) < kCachedBytes;
    expected = history.cached ? Stretch() : visit.followed_by;
  }
  history.read += bytes;
  return history.cached;
}

bool ReadAhead() {
  if (expected.first >= expected.end) return false;
  for (int i = 0; i < kLinesAtOnce; ++i, expected.first += kLineBytes) {
    __builtin_prefetch(reinterpret_cast<const void*>(expected.first), /*rw=*/0, /*locality=*/2);
  }
  return true;
}

}  // namespace graphd::kernels
