#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/plan/draft.h"

namespace graphd::runtime {

// Where a value will be, and roughly how large.
struct Residence {
  std::optional<DeviceId> device;  // None for what can be sent anywhere at the same cost.
  int64_t bytes = 0;
};

// What splitting a plan among remote workers needs to know.
struct Placement {
  DeviceId first_remote;
  // For nodes that neither a name nor an input places.
  DeviceId home;
  std::vector<Residence> feeds;  // May stop short.
  // Where the variable of a VarHandleOp lives. A new one goes to `wanted`, for good.
  std::function<DeviceId(const Node& handle, DeviceId wanted)> pin_variable;
  std::vector<std::string> passes_off;
};

struct Places {
  // By node: the remote worker that runs it; none for the master, feeds and constants.
  std::vector<std::optional<DeviceId>> workers;
  // For the functions that the master calls itself.
  absl::flat_hash_map<const Function*, Placement> callees;
};

// A node runs with the resource that it uses, or else on its named device, or else near its largest
// input. One that has none of these runs with the first that needs it.
Places Place(const Draft& draft, const Placement& placement);

}  // namespace graphd::runtime
