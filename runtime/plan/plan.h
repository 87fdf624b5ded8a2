#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/graph/fused_formula.h"
#include "runtime/plan/draft.h"
#include "runtime/plan/options.h"

namespace graphd::runtime {

struct Placement;

// Where a running plan finds a value.
struct Source {
  const Tensor* constant = nullptr;
  int slot = 0;  // Unless it is a constant.
};

// Where it puts one.
struct Destination {
  int slot = 0;
  // The last of these reads empties the slot, and may then overwrite the tensor.
  int reads = 0;
};

struct Step {
  const Node* node = nullptr;
  absl::InlinedVector<Source, 2> inputs;
  absl::InlinedVector<Destination, 1> outputs;
  std::span<const FusedFormula::Origin> parts;  // If the node is a formula.
  int product = -1;  // Its place among the plan's products, if it is one.
  // So many steps from this one on give the same if they run on slices of their inputs' first axis.
  int image_steps = 0;
  // For a segment: so many from this one on may run at once, each on its remote worker.
  int segments_abreast = 0;
};

// What may be the weights of a product, which other runs could be multiplying by too.
struct ProductOperands {
  absl::InlinedVector<const Tensor*, 2> constants;
  absl::InlinedVector<int, 2> feeds;
};

// All that is needed to run one cut of a graph, with no name left to look up. A plan never changes
// and holds no state of a session, so any number of runs may use it at once.
struct Plan {
  Draft draft;
  std::vector<Step> steps;  // In order, for the nodes that are neither fed nor constant.
  std::vector<Destination> feeds;
  std::vector<Source> fetches;
  int num_slots = 0;
  std::vector<ProductOperands> products;
  // Constants that a kernel needs in another layout than the graph has them in.
  std::deque<Tensor> dense_constants;
  // The plans of the functions that If and While call.
  absl::flat_hash_map<const Function*, std::shared_ptr<const Plan>> callees;
  bool stateful = false;
  // For a function that is bound to fail: the error, which comes only if it is called.
  std::optional<Error> fault;
};

// Fails, naming them, if the cut needs placeholders that it does not feed. A daemon that has
// remote workers gives a `placement`.
std::shared_ptr<const Plan> MakePlan(const Cut& cut, const PlanOptions& options,
                                     const Placement* placement = nullptr);

// "'a', 'b'", for errors.
std::string QuotedNames(const std::vector<const Node*>& nodes);

}  // namespace graphd::runtime
