#pragma once

#include "runtime/graph/kernel_context.h"
#include "runtime/kernels/random/random.h"

// What the ops that draw new numbers at each run have in common.
namespace graphd::runtime {

inline const Attr<int64_t> kSeed{"seed", 0};
inline const Attr<int64_t> kSeed2{"seed2", 0};

// The part of the node's stream that belongs to this run, which is long enough for `elements`.
inline kernels::RandomStream TakeStream(const KernelContext& context, int64_t elements) {
  SessionState& session = context.session();
  kernels::RandomStream stream{.key = static_cast<uint64_t>(context.attr(kSeed)),
                               .lane = static_cast<uint64_t>(context.attr(kSeed2))};
  if (stream.key == 0 && stream.lane == 0) {
    stream = {.key = session.random_seed(), .lane = std::hash<std::string>()(context.node_name())};
  }
  stream.position =
      session.AdvanceRandom(context.node_name(), elements * kernels::kRandomPositionsPerElement);
  return stream;
}

}  // namespace graphd::runtime
