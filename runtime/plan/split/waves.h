#pragma once

#include <compare>
#include <vector>

#include "runtime/plan/split/placement.h"

namespace graphd::runtime {

// The nodes of a remote worker that have equal ones of these make one segment.
struct Batch {
  int wave = 0;      // It needs nothing of a later wave, nor of another batch in its own.
  int worker = -1;   // -1 is the master.
  int audience = 0;  // In a partial run: which of the fetches and targets need it.

  auto operator<=>(const Batch&) const = default;
};

// By node. Each worker gets as few segments as the order of the nodes' effects allows.
std::vector<Batch> Batches(const Draft& draft, const Places& places, bool partial);

}  // namespace graphd::runtime
