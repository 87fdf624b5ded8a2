#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "runtime/core/tensor.h"

namespace graphd::runtime {

struct Feed {
  std::string tensor;
  Tensor value;  // Or else `handle`.
  std::string handle;
  bool consume = false;  // Release the handle if the step succeeds.
};

struct Fetch {
  std::string tensor;
  bool keep = false;
  std::string handle;  // The name to keep it under; empty leaves that to the daemon.
};

// A Run, or one step of a partial run.
struct StepRequest {
  std::vector<Feed> feeds;
  std::vector<Fetch> fetches;
  std::vector<std::string> targets;
  // Released whether or not the step succeeds. The step itself may still use them.
  std::vector<std::string> releases;
  // Fetches that do not fit into this many bytes, taken together, are kept instead.
  int64_t reply_bytes = std::numeric_limits<int64_t>::max();
  // What the reply takes for a value, if not its plain size.
  int64_t (*bytes_in_reply)(const Tensor&) = [](const Tensor& value) { return value.bytes(); };
};

struct Fetched {
  Tensor value;        // Dense.
  std::string handle;  // Empty unless it was kept.
};

// The names of all that a run may feed, fetch and target.
struct Signature {
  std::vector<std::string> feeds;
  std::vector<std::string> fetches;
  std::vector<std::string> targets;
};

}  // namespace graphd::runtime
